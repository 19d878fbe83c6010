package cli

import "github.com/spf13/cobra"

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check RULES",
		Short: "Compile; show each rule's state bound, and warnings",
		Long: `Check compiles the rules and reads their tables and graph. It reports every
error and warning, and shows how long each rule keeps what it has seen.`,
		Args: needs(someRules, false),
		RunE: func(_ *cobra.Command, args []string) error {
			program, err := a.compile(args[0], nil)
			if err != nil {
				return err
			}
			return a.print(program.Plan.StateBounds())
		},
	}
	a.declareGraph(cmd)
	return cmd
}
