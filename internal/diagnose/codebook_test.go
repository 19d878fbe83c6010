package diagnose

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// A naive is a causality graph by its definitions. A cycle counts as its least symptom.
type naive struct {
	symptoms []string
	codes    map[string]map[string]bool // by problem; "" is no fault
}

func newNaive(edges, problems, symptoms []string) naive {
	names, leads := slices.Compact(slices.Sorted(slices.Values(edges))), map[[2]string]bool{}
	for edge := range slices.Chunk(edges, 2) {
		leads[[2]string(edge)] = true
	}
	reaches := func(a, b string) bool { return a == b || leads[[2]string{a, b}] }
	for _, via := range names {
		for _, a := range names {
			for _, b := range names {
				leads[[2]string{a, b}] = reaches(a, b) || reaches(a, via) && reaches(via, b)
			}
		}
	}
	n := naive{codes: map[string]map[string]bool{"": {}}}
	for _, a := range names {
		caused := slices.ContainsFunc(names, func(b string) bool { return reaches(b, a) && !reaches(a, b) })
		if slices.Contains(problems, a) || problems == nil && !caused {
			n.codes[a] = map[string]bool{}
		}
		merged := slices.ContainsFunc(n.symptoms, func(b string) bool { return reaches(a, b) && reaches(b, a) })
		if !merged && (slices.Contains(symptoms, a) || symptoms == nil && n.codes[a] == nil) {
			n.symptoms = append(n.symptoms, a)
		}
	}
	for problem, c := range n.codes {
		for _, symptom := range n.symptoms {
			c[symptom] = reaches(problem, symptom)
		}
	}
	return n
}

func distance(a, b map[string]bool, symptoms []string) (d int) {
	for _, s := range symptoms {
		if a[s] != b[s] {
			d++
		}
	}
	return d
}

// nearest returns how near another code is to that of a problem.
func (n naive) nearest(problem string, symptoms []string) int {
	least := len(n.symptoms) + 1
	for _, other := range n.codes {
		if d := distance(n.codes[problem], other, symptoms); d > 0 {
			least = min(least, d)
		}
	}
	return least
}

// suffices reports whether some symptoms keep all problems as far apart as choose promises.
func (n naive) suffices(kept []string) bool {
	least := len(n.symptoms) + 1
	for problem := range n.codes {
		least = min(least, n.nearest(problem, n.symptoms))
	}
	apart := 2*max((least-1)/2, 1) + 1
	for _, a := range n.codes {
		for _, b := range n.codes {
			if distance(a, b, kept) < min(apart, distance(a, b, n.symptoms)) {
				return false
			}
		}
	}
	return true
}

func (n naive) decode(alarms map[string]bool, kept []string) (found []string) {
	least := len(kept)
	for _, c := range n.codes {
		least = min(least, distance(c, alarms, kept))
	}
	for _, problem := range slices.Sorted(maps.Keys(n.codes)) {
		c := n.codes[problem]
		if distance(c, alarms, kept) == least && distance(c, nil, kept) > 0 {
			missing := slices.DeleteFunc(slices.Clone(kept), func(s string) bool { return !c[s] || alarms[s] })
			spurious := slices.DeleteFunc(slices.Clone(kept), func(s string) bool { return c[s] || !alarms[s] })
			found = append(found, fmt.Sprint(problem, (n.nearest(problem, kept)-1)/2, missing, spurious))
		}
	}
	return found
}

func randomGraph(r *rand.Rand) (edges, problems, symptoms []string) {
	name := func(i int) string { return fmt.Sprintf("n%02d", i) }
	size, roots := 4+r.IntN(20), 1+r.IntN(4)
	for range 1 + r.IntN(3*size) {
		from := r.IntN(roots)
		if r.IntN(4) == 0 {
			from = r.IntN(size)
		}
		edges = append(edges, name(from), name(r.IntN(size)))
	}
	some := func(share int) (marked []string) {
		if r.IntN(3) == 0 {
			marked = append(marked, edges[0])
			marked = append(marked, slices.DeleteFunc(slices.Clone(edges), func(string) bool { return r.IntN(share) > 0 })...)
		}
		return marked
	}
	return edges, some(12), some(2)
}

func TestCodebooksAreSufficientMinimalAndDecodeToTheNearest(t *testing.T) {
	dropped, tolerant := 0, 0
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		edges, problems, symptoms := randomGraph(r)
		book, err := newCodebook(newCausality(edges, problems, symptoms))
		if err != nil {
			t.Fatal(err)
		}
		n := newNaive(edges, problems, symptoms)
		kept := slices.DeleteFunc(slices.Clone(n.symptoms), func(s string) bool { return !book.kept[book.byName[s]] })
		if !n.suffices(kept) {
			t.Fatalf("seed %d: %v is not enough", seed, kept)
		}
		for i := range kept {
			if n.suffices(slices.Delete(slices.Clone(kept), i, i+1)) {
				t.Fatalf("seed %d: %s is not needed", seed, kept[i])
			}
		}
		dropped += len(n.symptoms) - len(kept)
		for range 10 {
			alarms := slices.DeleteFunc(slices.Clone(n.symptoms), func(string) bool { return r.IntN(3) == 0 })
			var got []string
			for _, f := range book.decode(append(alarms, "unknown")) {
				got = append(got, fmt.Sprint(f.problem, f.tolerance, slices.Sorted(slices.Values(f.missing)), slices.Sorted(slices.Values(f.spurious))))
				tolerant += min(f.tolerance, 1)
			}
			if want := n.decode(setOf(alarms), kept); !slices.Equal(got, want) {
				t.Fatalf("seed %d, alarms %v: got %v, want %v", seed, alarms, got, want)
			}
		}
	}
	if dropped < 100 || tolerant < 100 {
		t.Errorf("the graphs are too tame: %d symptoms dropped, %d tolerant findings", dropped, tolerant)
	}
}

// hosts returns a graph of problems with five symptoms each, one of which so many share.
func hosts(n, sharing int) (edges []string) {
	for i := range n {
		problem := fmt.Sprint("down", i)
		edges = append(edges, problem, fmt.Sprint("rack", i/sharing))
		for k := range 4 {
			edges = append(edges, problem, fmt.Sprint("alarm", i, "-", k))
		}
	}
	return edges
}

func TestAGraphThatWouldTakeTooLongIsRefused(t *testing.T) {
	var edges []string
	for i := range 17000 {
		problem := fmt.Sprint(i)
		edges = append(edges, problem, "shared", problem, "own"+problem)
	}
	if _, err := newCodebook(newCausality(edges, nil, nil)); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkCodebook(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		edges := hosts(n, 40)
		var book *codebook
		b.Run(fmt.Sprint("build/", n), func(b *testing.B) {
			for b.Loop() {
				book, _ = newCodebook(newCausality(edges, nil, nil))
			}
		})
		b.Run(fmt.Sprint("decode/", n), func(b *testing.B) {
			book, _ = newCodebook(newCausality(edges, nil, nil))
			for b.Loop() {
				book.decode([]string{"rack0", "alarm7-0", "alarm7-1", "alarm7-2", "alarm7-3"})
			}
		})
	}
}
