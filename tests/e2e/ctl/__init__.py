"""tempestactl, and the files in /proc that it uses."""
