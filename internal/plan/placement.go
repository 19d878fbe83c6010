package plan

import (
	"fmt"
	"slices"
	"strings"
)

// Placement says where a cluster runs each rule, and how events get there.
func (p *Plan) Placement() string {
	var out strings.Builder
	out.WriteString("stamper: puts events in order, and deals round 1\n")
	for i, stage := range p.Stages {
		if i == 0 || stage.Round != p.Stages[i-1].Round {
			if i > 0 {
				fmt.Fprintf(&out, "\nmerger: puts round %d in order, and deals round %d\n", stage.Round, stage.Round+1)
			}
			fmt.Fprintf(&out, "\nround %d\n", stage.Round+1)
		}
		if stage.Keys == nil {
			out.WriteString("  on the unkeyed partition\n")
		} else {
			out.WriteString("  on all numbered partitions\n")
		}
		fmt.Fprintf(&out, "    gets %s\n", strings.Join(p.dealt(stage), "; "))
		for _, r := range stage.Rules {
			if fmt.Fprintf(&out, "    runs %s", r.Name); stage.Keys == nil {
				fmt.Fprintf(&out, ", since %s", r.Split.Whole)
			}
			out.WriteString("\n")
		}
	}
	out.WriteString("\nmerger: puts the detections in order, and numbers them\n")
	return out.String()
}

// dealt says of each type that a stage reads how an event finds its partition.
func (p *Plan) dealt(stage *Stage) (ways []string) {
	for _, r := range stage.Rules {
		for _, sub := range r.Subscriptions() {
			t := p.Program.Types[sub.Type]
			var key []string
			for _, field := range stage.Keys[sub.Type] {
				key = append(key, t.Fields[field].Name)
			}
			switch {
			case stage.Keys == nil:
				ways = append(ways, "every "+t.Name)
			case key == nil:
				ways = append(ways, t.Name+" in turns")
			default:
				ways = append(ways, t.Name+" by "+strings.Join(key, ", "))
			}
		}
	}
	if slices.Sort(ways); ways == nil {
		return []string{"only the time"}
	}
	return slices.Compact(ways)
}
