// Package outcometest holds the hub to its word about effects. It has only tests.
//
// One call is made for each way in (ways_test.go), kind of server
// (servers_test.go, toolsets_test.go) and way of failing (faults_test.go). The
// server counts how often it really ran, and outcome_test.go compares that with
// the outcome wherever it is shown. A trial runs in a synctest bubble, unless it
// needs a socket or a process. A third of the trials run, or all if CI is set.
package outcometest
