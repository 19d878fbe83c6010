package syntax

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestFormatGivesTheOneLayout(t *testing.T) {
	source := read(t, "testdata/untidy.weir")[0]
	text, diagnostics := Format(source)
	if diagnostics != nil {
		t.Fatal(diagnostics)
	}
	golden(t, "testdata/untidy.golden", text)
}

func TestFormatDropsBOMAndCarriageReturns(t *testing.T) {
	got, _ := Format(&Source{Text: byteOrderMark + "# c\r\ngraph {\r\n\ta b c .\r\n}  # d\r\n"})
	if want := "# c\ngraph {\n  a b c .\n}  # d\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFormatRefusesWhatItCannotKeep(t *testing.T) {
	for text, code := range map[string]string{
		"const A = a = b": "operator",
		// On one line, the block's open quote would pair with the string's.
		"detect R { on A  know { ' }  emit a\n.b, c: 'x' }": "format",
	} {
		if got, diagnostics := Format(&Source{Text: text}); got != "" || len(diagnostics) != 1 || diagnostics[0].Code != code {
			t.Errorf("%q: got %q, %v", text, got, diagnostics)
		}
	}
}

// comments returns the comments of a file without errors, but for those in blocks.
func comments(text string) []string {
	p := &parser{source: &Source{Text: text}, keepTokens: true}
	p.file()
	gaps := printer{text: text, tokens: append(p.tokens, p.token)}
	var found []string
	for i := range gaps.tokens {
		for line := range strings.Lines(gaps.gap(i)) {
			if _, comment, ok := strings.Cut(line, "#"); ok {
				found = append(found, strings.TrimSpace(comment))
			}
		}
	}
	return found
}

// FuzzParseAndFormat holds that no text makes the parser or a message panic, and that the layout
// keeps the tree and the comments and is its own layout.
func FuzzParseAndFormat(f *testing.F) {
	for _, pattern := range []string{"../../conformance/*.weir", "testdata/*.weir", "testdata/errors/*.weir"} {
		for _, source := range read(f, pattern) {
			f.Add(source.Text)
		}
	}
	for line := range strings.Lines(read(f, "testdata/forms.weir")[0].Text) {
		f.Add(line)
		f.Add(strings.ReplaceAll(line, " ", "\n"))
		f.Add(strings.ReplaceAll(line, " ", " # c\n"))
	}
	f.Fuzz(func(t *testing.T, text string) { parsesAndFormats(t, text) })
}

// Changing bytes seldom leaves a program that parses. Changing tokens and the gaps between them often does.
func TestShuffledProgramsKeepTheirTreeAndComments(t *testing.T) {
	var decls [][]token
	for _, source := range read(t, "testdata/*.weir") {
		for _, decl := range mustParse(t, source.Text).Decls {
			p := &parser{source: &Source{Text: decl.Pos().Text()}, keepTokens: true}
			p.file()
			decls = append(decls, p.tokens)
		}
	}
	random, parsed := rand.New(rand.NewPCG(1, 2)), 0
	pick := func() []token { return decls[random.IntN(len(decls))] }
	gaps := []string{"", "\n", "\n\n\t", " # c\n", "\n# d\n\n", ",\n"}
	const rounds = 2000
	for range rounds {
		var text strings.Builder
		for _, tok := range slices.Concat(pick(), pick()) {
			if random.IntN(12) == 0 {
				text.WriteString(gaps[random.IntN(len(gaps))])
			} else if !tok.glued {
				text.WriteString(" ")
			}
			if other := pick(); random.IntN(60) == 0 {
				tok = other[random.IntN(len(other))]
			}
			text.WriteString(tok.text)
		}
		if parsesAndFormats(t, text.String()) {
			parsed++
		}
	}
	if parsed < rounds/10 {
		t.Errorf("only %d programs parsed", parsed)
	}
}

// parsesAndFormats reports whether text parses, and if so checks its layout.
func parsesAndFormats(t *testing.T, text string) bool {
	file, diagnostics := Parse(&Source{Text: text})
	if diagnostics.Error() != "" {
		return false
	}
	if slices.ContainsFunc(file.Decls, func(d Decl) bool { _, bad := d.(*BadDecl); return bad }) {
		t.Fatal("a declaration is lost without an error")
	}
	once, diagnostics := Format(file.Source)
	if diagnostics != nil {
		t.Fatalf("%v\n%s", diagnostics, text)
	}
	if got, want := dump(mustParse(t, once)), dump(file); got != want {
		t.Fatalf("the tree changed:\n%s\n%s", want, got)
	}
	if !slices.Equal(comments(text), comments(once)) {
		t.Fatalf("the comments changed:\n%s", once)
	}
	if twice, _ := Format(&Source{Text: once}); twice != once {
		t.Fatalf("text:\n%s\nonce:\n%s\ntwice:\n%s", text, once, twice)
	}
	return true
}
