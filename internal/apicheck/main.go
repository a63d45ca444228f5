// Apicheck compares the exported API of the module in the working folder with
// two lists that have a line for each feature.
//
//	apicheck [-update] RELEASED NEXT
//
// Every line of RELEASED must still hold, and that file is never written. NEXT
// must have exactly the other features; -update writes it.
package main

import (
	"flag"
	"fmt"
	"os"
)

func main() {
	update := flag.Bool("update", false, "record what was added since the release")
	if flag.Parse(); flag.NArg() != 2 {
		fmt.Fprintln(os.Stderr, "usage: apicheck [-update] RELEASED NEXT")
		os.Exit(2)
	}
	m, err := load(".")
	if err == nil {
		err = check(m, flag.Arg(0), flag.Arg(1), *update)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
