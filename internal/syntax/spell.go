package syntax

import "strings"

// Closest returns the candidate that word is most likely a misspelling of, or "" if none is really
// close. Letter case, underscores, hyphens and spaces cost nothing. Beyond that a word of three to
// seven letters may have one slip (a letter added, dropped, changed, or swapped with the next) and
// a longer one two. Among equals the least name wins, so the order of candidates does not matter.
func Closest(word string, candidates []string) string {
	typed := fold(word)
	allowed := 0
	switch {
	case len(typed) > 100:
	case len(typed) >= 8:
		allowed = 2
	case len(typed) >= 3:
		allowed = 1
	}
	best := ""
	for _, candidate := range candidates {
		name := fold(candidate)
		if candidate == word || max(len(name)-len(typed), len(typed)-len(name)) > allowed {
			continue
		}
		n := slips(typed, name)
		if n < allowed || n == allowed && (best == "" || candidate < best) {
			best, allowed = candidate, n
		}
	}
	return best
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(word string) []rune { return []rune(strings.ToLower(separators.Replace(word))) }

// slips returns the optimal string alignment distance of a and b.
func slips(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range b {
			change := 1
			if a[i] == b[j] {
				change = 0
			}
			row[j+1] = min(above[j]+change, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// Choices ends a message about an unknown name: with the closest of some, or else with a list.
func Choices(name string, names []string) string {
	const most = 12
	switch closest := Closest(name, names); {
	case closest != "":
		return "did you mean " + closest + "?"
	case len(names) == 0:
		return "there are none"
	case len(names) > most:
		names = append(names[:most:most], "...")
	}
	return "choose from " + strings.Join(names, ", ")
}
