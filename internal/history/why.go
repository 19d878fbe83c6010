package history

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/weir-cep/weir/internal/why"
)

// ErrForgotten is for a detection whose events are no longer kept.
var ErrForgotten = errors.New("retention has removed the history of that detection")

// Why returns the `@why` of a detection that the records up to last have made, or
// "" if they have not. It replays from the checkpoint before the detection and, for
// as long as evidence is missing, from one that is twice as far back.
func (p *Past) Why(ctx context.Context, seq, last uint64) (string, error) {
	marks, err := p.Marks()
	if err != nil {
		return "", err
	}
	if marks = slices.DeleteFunc(marks, func(m Mark) bool { return m.Detection >= seq }); len(marks) == 0 {
		return "", ErrForgotten
	}
	for back := 1; ; back *= 2 {
		from := max(0, len(marks)-back)
		found, err := p.whyFrom(ctx, marks[from], seq, last)
		if p.overtaken(marks[from], err) {
			return p.Why(ctx, seq, last)
		}
		if err != nil || from == 0 || !why.IsPartial(found) {
			return found, err
		}
	}
}

// overtaken reports whether a replay failed because retention removed its start meanwhile.
func (p *Past) overtaken(start Mark, failure error) bool {
	if failure == nil {
		return false
	}
	_, err := os.Stat(p.checkpointPath(start.Record)) // which goes before its records
	return errors.Is(err, fs.ErrNotExist)
}

func (p *Past) whyFrom(ctx context.Context, mark Mark, seq, last uint64) (found string, err error) {
	from, err := p.Checkpoint(mark)
	if err != nil {
		return "", err
	}
	m := &Machine{}
	m.explain = func(explanation string) {
		if m.mark.Detection == seq {
			found = strings.Clone(explanation)
		}
	}
	if err := m.restore(from); err != nil {
		return "", err
	}
	err = p.Records(ctx, mark.Record, last, func(r *Record) error {
		if _, err := m.Apply(r); err != nil || found == "" {
			return err
		}
		return errPassed
	})
	if found != "" {
		return found, nil
	}
	return "", err
}
