package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir-cep/weir/internal/load"
	"github.com/weir-cep/weir/internal/ruletest"
)

func (a *app) testCommand() *cobra.Command {
	var verbose bool
	cmd := &cobra.Command{
		Use:   "test RULES...",
		Short: "Run the tests; each argument is one program",
		Long: `Test runs the test blocks of each program, and shows how the detections of a
failing test differ from what it expects.`,
		Example: `  weir test rules/            the folder is one program
  weir test examples/*.weir   each file is one`,
		Args: needs(someRules, true),
		RunE: func(_ *cobra.Command, args []string) error {
			var worst status
			for _, path := range args {
				program, err := a.compile(path, nil)
				if err == nil {
					err = a.test(path, program, verbose)
				}
				worst = max(worst, a.explain(err))
			}
			return worst.orNil()
		},
	}
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "also list the tests that pass")
	a.declareGraph(cmd)
	return cmd
}

func (a *app) test(path string, program *load.Program, verbose bool) error {
	tests := program.Plan.Program.Tests
	var report strings.Builder
	failures := 0
	for _, test := range tests {
		switch result := ruletest.Run(program, test); {
		case !result.Passed():
			failures++
			fmt.Fprintf(&report, "%s: test %q failed\n    %s\n", test.Span, test.Name, strings.Join(result.Difference(), "\n    "))
		case verbose:
			fmt.Fprintf(&report, "%s: test %q passed\n", test.Span, test.Name)
		}
	}
	switch {
	case len(tests) == 0:
		return a.print("?     " + path + ": no tests")
	case failures == 0:
		return a.print(fmt.Sprintf("%sok    %s: %s passed", &report, path, counted(len(tests), "test")))
	}
	return errors.Join(failed, a.print(fmt.Sprintf("%sFAIL  %s: %d of %s failed", &report, path, failures, counted(len(tests), "test"))))
}
