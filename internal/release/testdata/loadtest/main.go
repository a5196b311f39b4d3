// Command loadtest shows the flags that every game's load test has.
package main

import "github.com/troupe-net/troupe/bench/load"

func main() { load.Main(load.Config{}) }
