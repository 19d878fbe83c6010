package cli

import "github.com/spf13/cobra"

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain RULES",
		Short: "Show the plan: indexes, bounds, lanes and automata",
		Args:  needs(someRules, false),
		RunE: func(_ *cobra.Command, args []string) error {
			program, err := a.compile(args[0], nil)
			if err != nil {
				return err
			}
			return a.print(program.Plan.Explain())
		},
	}
	a.declareGraph(cmd)
	return cmd
}
