// SPDX-License-Identifier: GPL-2.0

// client ROOT ADDRESS URL posts its input over each version of TLS and of HTTP,
// and prints what was agreed on and the digest of the answer.
package main

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(os.Args[1])))
	body := must(io.ReadAll(os.Stdin))

	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		for _, http2 := range []bool{false, true} {
			client := http.Client{Transport: &http.Transport{
				TLSClientConfig:   &tls.Config{RootCAs: roots, MaxVersion: version},
				ForceAttemptHTTP2: http2,
				Dial: func(network, _ string) (net.Conn, error) {
					return net.Dial(network, os.Args[2])
				},
			}}
			response := must(client.Post(os.Args[3], "text/plain", bytes.NewReader(body)))
			digest := sha256.Sum256(must(io.ReadAll(response.Body)))
			fmt.Printf("%x %s %x\n", response.TLS.Version, response.Proto, digest)
		}
	}
}
