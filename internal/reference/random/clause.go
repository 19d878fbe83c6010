package random

import "fmt"

func (r *rule) clauses() string {
	text := ""
	for range []int{0, 0, 1, 1, 1, 2, 2, 3, 4}[r.IntN(9)] {
		if r.graph && len(r.nodes) > 0 && r.chance(50) {
			text += r.know()
		} else {
			text += optionalLine("%s", r.clause())
		}
	}
	return text
}

func (r *rule) clause() string {
	switch kind := r.use(r.pick("where", "where", "without", "without", "collect", "collect", "latest", "let", "each", "table")); kind {
	case "without":
		return "without " + r.spanned(r.anyType())
	case "collect":
		o := operand{r.newName("c"), r.anyType()}
		defer r.bindGroup(o)
		return "collect " + o.name + ": " + r.spanned(o.typ)
	case "latest":
		return r.latest()
	case "let":
		name := r.newName("v")
		if len(r.events) > 1 && r.chance(30) {
			return fmt.Sprintf("let %s = start(%s) - end(%s)  where %[1]s %[4]s %[5]s",
				name, r.events[1].name, r.events[0].name, r.comparison(), r.seconds(0, 3))
		}
		defer r.bindInt(name)
		return "let " + name + " = " + r.anyInt() + r.pick("", " + 1", " % 2", " - "+r.anyInt())
	case "each":
		name, list := r.newName("i"), "["+r.anyInt()+", 1]"
		if events := r.inputEvents(); len(events) > 0 {
			list = r.pick(events...) + ".l"
		}
		r.bindInt(name)
		return "each " + name + " in " + list
	case "table":
		return r.table()
	}
	return "where " + r.filter()
}

func (r *rule) bindInt(name string) {
	r.ints = append(r.ints, name)
	r.details = append(r.details, name)
}

func (r *rule) latest() string {
	o := operand{r.newName("x"), r.anyType()}
	defer r.bindEvent(o)
	if r.chance(50) {
		r.use("latest for")
		return fmt.Sprintf("latest %s: %s%s%s for %s", o.name, o.typ, r.conditions(o.typ, 60, r.namedCondition(o.name)), r.keyed(true), r.seconds(1, 5))
	}
	condition := func() string { return r.pick(r.ownCondition(), r.equality()) }
	return fmt.Sprintf("latest %s: %s%s%s", o.name, o.typ, r.conditions(o.typ, 60, condition), r.keyed(true))
}

func (r *rule) table() string {
	name, rows := r.newName("r"), "T"+r.conditions("T", 80, r.joinCondition)
	switch r.pick("latest", "each", "without", "collect") {
	case "latest":
		r.bindFields(name)
		return "latest " + name + ": " + rows
	case "each":
		r.bindFields(name)
		return "each " + name + " in " + rows
	case "collect":
		r.bindGroup(operand{name, "T"})
		return "collect " + name + ": " + rows
	}
	return "without " + rows
}

func (r *rule) spanned(typ string) string {
	return typ + r.conditions(typ, 50, r.joinCondition) + r.keyed(true) + " " + r.span()
}

func (r *rule) span() string {
	kinds := []string{"for", "for before", "until"}
	if len(r.anchors) > 0 {
		kinds = append(kinds, "for after name", "for before name", "from to")
	}
	if len(r.anchors) > 1 {
		kinds = append(kinds, "between", "between")
	}
	switch length := r.seconds(1, 5); r.use(r.pick(kinds...)) {
	case "for before":
		return "for " + length + " before"
	case "for after name":
		return "for " + length + " after " + r.pick(r.anchors...)
	case "for before name":
		return "for " + length + " before " + r.pick(r.anchors...)
	case "until":
		return "until " + r.deadline()
	case "between":
		first := r.IntN(len(r.anchors) - 1)
		return "between " + r.anchors[first] + " and " + r.pick(r.anchors[first+1:]...)
	case "from to":
		from := r.pick(r.anchors...)
		return "from " + r.edge(from, -4, r.IntN(2)) + " to " + r.edge(r.pick(from, r.pick(r.anchors...)), -r.IntN(2), 4)
	default:
		return "for " + length
	}
}

func (r *rule) edge(name string, low, high int) string {
	edge := r.pick("start", "end") + "(" + name + ")"
	switch offset := r.between(low, high); {
	case offset < 0:
		return fmt.Sprintf("%s - %ds", edge, -offset)
	case offset > 0:
		return fmt.Sprintf("%s + %ds", edge, offset)
	}
	return edge
}

func (r *rule) deadline() string {
	options := []string{fmt.Sprintf(`time("1970-01-01T00:00:%02dZ")`, r.between(5, 30))}
	for _, name := range r.inputEvents() {
		options = append(options, name+".due", name+".due")
	}
	for _, name := range r.anchors {
		options = append(options, "end("+name+") + "+r.anyInt()+" * 1s")
	}
	return r.pick(options...)
}
