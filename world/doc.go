// Package world runs one match: its tick, its actors, who owns them, and which
// clients have them. Package host runs many worlds on a clock and a socket, and
// package worldtest runs one in a test.
//
// In each tick the connections hand in what their clients sent (intake). The
// actors that have anything due run (act), and then those that were sent messages,
// in further rounds (settle). Services step, and PostTick runs (post). What changed
// becomes the new frame (publish), each client's set of actors is brought up to
// date (relevancy), and the connections send.
package world
