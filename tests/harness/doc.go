// Package harness has what the scenarios in tests/e2e and the benchmarks in tests/bench share. It drives the programs
// that a user runs, `pulumi` and `slipway`, against the lab, and looks at the result from outside.
//
// A scenario makes a [Stack] and builds its cluster in [Setup]. Each thing that it shows is then a [Step] or a
// [Stack.Change], which `-run 'TestName/step_name'` can select alone.
package harness
