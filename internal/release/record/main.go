// Command record records a release of Troupe, so that the tests hold every later one to it.
//
//	go run ./internal/release/record v1.1
package main

import (
	"context"
	"log"
	"os"
	"os/signal"

	"github.com/troupe-net/troupe/internal/release"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("name the release, as in: go run ./internal/release/record v1.1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	root, err := os.Getwd()
	if err == nil {
		err = release.Record(ctx, root, os.Args[1])
	}
	if stop(); err != nil {
		log.Fatal(err)
	}
	log.Printf("%s is recorded. Commit what is new in internal/release/testdata.", os.Args[1])
}
