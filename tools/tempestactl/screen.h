/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal, for "top". It is given back at exit, and when a signal ends or stops that. */
#ifndef TFW_CTL_SCREEN_H
#define TFW_CTL_SCREEN_H

#include "tools/tempestactl/cli.h"

/* Returns false, and does nothing, if output does not go to a terminal. */
bool tfw_screen_open(void);
/* Shows as much of @text as fits. */
void tfw_screen_draw(char *text);
/* Sleeps, with a screen or without. Returns false if the user has quit. */
bool tfw_screen_wait(int ms);

#endif /* TFW_CTL_SCREEN_H */
