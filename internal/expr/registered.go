package expr

import (
	"strings"

	"github.com/weir-cep/weir/internal/event"
)

func (n *Node) typeRegistered() (err *Error) {
	fn := n.Func
	if len(n.Args) != len(fn.Params) {
		types := make([]string, len(fn.Params))
		for i, t := range fn.Params {
			types[i] = t.String()
		}
		return n.wrongCount(fn.Name + "(" + strings.Join(types, ", ") + ")")
	}
	for i, arg := range n.Args {
		if n.Args[i], err = Convert(arg, fn.Params[i]); err != nil {
			return err
		}
	}
	n.Type = fn.Result
	return nil
}

// registered calls a Go function, and trusts neither its return nor the type
// of its result.
func (c call) registered(f *Frame) (result event.Value) {
	args := evalAll(f, c.args)
	defer func() {
		if recover() != nil {
			f.Warnings.Function++
		}
	}()
	v, err := c.Func.Go(args)
	if err != nil {
		f.Warnings.Function++
		return event.Value{}
	}
	return coerce(f, f.Scratch.Own(v), c.Type)
}
