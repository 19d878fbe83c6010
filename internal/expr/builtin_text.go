package expr

import (
	"errors"
	"fmt"
	"regexp"
	resyntax "regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weir-cep/weir/internal/event"
)

// maxText bounds the text that one call makes, since replace can square a
// length and a recursive rule can double one in each round.
const maxText = 16 << 20

var (
	aTextOrList = aText.or("text or a list", event.List)
	aPattern    = param{
		what: "a regular expression", kinds: aText.kinds, verify: verifier(parsePattern),
		fix: `the syntax is RE2, with no look-around or back-references; in 'single quotes' a \ stands for itself`,
	}
)

var textFunctions = []*Function{{
	Name: "len", Signature: "len(x)",
	Description: "The number of characters in text, or of elements in a list.",
	Examples:    []Example{{`len("Köln")`, "4"}, {"len([7, 8])", "2"}},
	params:      []param{aTextOrList}, result: returns(event.Int),
	compile: ofOne(func(_ *Frame, v event.Value) event.Value {
		return event.OfInt(int64(len(v.Items()) + utf8.RuneCountInString(v.Text())))
	}),
}, {
	Name: "lower", Signature: "lower(text)",
	Description: "The text in lower case.",
	Examples:    []Example{{`lower("CMD.Exe")`, `"cmd.exe"`}},
	params:      []param{aText}, result: returns(event.String), compile: ofOne(mapCase(unicode.ToLower)),
}, {
	Name: "upper", Signature: "upper(text)",
	Description: "The text in upper case.",
	Examples:    []Example{{`upper("Köln")`, `"KÖLN"`}},
	params:      []param{aText}, result: returns(event.String), compile: ofOne(mapCase(unicode.ToUpper)),
}, {
	Name: "trim", Signature: "trim(text)",
	Description: "The text without white space at its ends.",
	Examples:    []Example{{`trim("  a b ")`, `"a b"`}},
	params:      []param{aText}, result: returns(event.String),
	compile: ofOne(func(_ *Frame, v event.Value) event.Value { return event.OfString(strings.TrimSpace(v.Text())) }),
}, {
	Name: "contains", Signature: "contains(x, part)",
	Description: "Whether text has that part, or a list that element.",
	Examples:    []Example{{`contains("timeout", "me")`, "true"}, {"contains([1, 2], 3)", "false"}},
	params:      []param{aTextOrList, aValue}, result: typeContains, compile: ofTwo(contains),
}, {
	Name: "starts_with", Signature: "starts_with(text, prefix)",
	Description: "Whether the text begins with the prefix.",
	Examples:    []Example{{`starts_with("/etc/passwd", "/etc/")`, "true"}},
	params:      []param{aText, aText}, result: returns(event.Bool), compile: textTest(strings.HasPrefix),
}, {
	Name: "ends_with", Signature: "ends_with(text, suffix)",
	Description: "Whether the text ends with the suffix.",
	Examples:    []Example{{`ends_with("run.exe", ".dll")`, "false"}},
	params:      []param{aText, aText}, result: returns(event.Bool), compile: textTest(strings.HasSuffix),
}, {
	Name: "matches", Signature: "matches(text, pattern)",
	Description: "Whether a regular expression (RE2) matches anywhere in the text. Anchor it with `^` and `$`; `(?i)` ignores case.",
	Examples:    []Example{{`matches("error 504", '5\d\d')`, "true"}, {`matches("error 504", '^\d+$')`, "false"}},
	params:      []param{aText, aPattern}, result: returns(event.Bool),
	compile: func(c call) Eval {
		return withPrepared(c, parsePattern, func(_ *Frame, v event.Value, re *regexp.Regexp) event.Value {
			return event.OfBool(re.MatchString(v.Text()))
		})
	},
}, {
	Name: "extract", Signature: "extract(text, pattern)",
	Description: "What the first group of a regular expression matches, or the whole match if it has no group. Null if there is none.",
	Examples:    []Example{{`extract("port 22 open", 'port (\d+)')`, `"22"`}, {`extract("closed", '\d+')`, "null"}},
	params:      []param{aText, aPattern}, result: returns(event.String),
	compile: func(c call) Eval { return withPrepared(c, parsePattern, extract) },
}, {
	Name: "split", Signature: "split(text, separator)",
	Description: "The list of the parts between separators. An empty separator gives the characters.",
	Examples:    []Example{{`split("a,b,", ",")`, `["a","b",""]`}, {`split("/var/log/auth", "/")[-1]`, `"auth"`}},
	params:      []param{aText, aText}, compile: ofTwo(split),
	result: func(*Node) (event.Type, *Error) { return event.ListOf(event.Type{Kind: event.String}), nil },
}, {
	Name: "replace", Signature: "replace(text, old, new)",
	Description: "The text with `new` in the place of each `old`, which is plain text.",
	Examples:    []Example{{`replace("1.2.3", ".", "-")`, `"1-2-3"`}},
	params:      []param{aText, aText, aText}, result: returns(event.String), compile: ofAll(replace),
}, {
	Name: "concat", Signature: "concat(x, ...)",
	Description: "The values as text, one after the other.",
	Examples:    []Example{{`concat("db", ":", 5432)`, `"db:5432"`}, {`concat("db", null)`, "null"}},
	params:      []param{aValue}, variadic: true, result: returns(event.String), compile: ofAll(concat),
}}

func parsePattern(text string) (*regexp.Regexp, error) {
	re, err := regexp.Compile(text)
	if cause, ok := errors.AsType[*resyntax.Error](err); ok {
		err = fmt.Errorf("this is not a regular expression: %s in `%s`", cause.Code, cause.Expr)
	}
	return re, err
}

func textTest(test func(text, part string) bool) func(call) Eval {
	return ofTwo(func(_ *Frame, text, part event.Value) event.Value {
		return event.OfBool(test(text.Text(), part.Text()))
	})
}

func mapCase(to func(rune) rune) func(*Frame, event.Value) event.Value {
	var ascii [utf8.RuneSelf]byte
	for c := range ascii {
		ascii[c] = byte(to(rune(c)))
	}
	return func(f *Frame, v event.Value) event.Value {
		text := v.Text()
		mapped := f.Scratch.Bytes(len(text))
		for i := range len(text) {
			if text[i] >= utf8.RuneSelf {
				// A rune may grow, and a stray byte becomes one of three bytes.
				mapped = f.Scratch.Bytes(3 * len(text))[:0]
				for _, r := range text {
					mapped = utf8.AppendRune(mapped, to(r))
				}
				break
			}
			mapped[i] = ascii[text[i]]
		}
		return event.OfBytes(mapped)
	}
}

func typeContains(n *Node) (event.Type, *Error) {
	var err *Error
	switch whole, part := n.Args[0].Type, n.Args[1]; {
	case whole.Kind == event.List:
		err = checkComparable(*whole.Elem, part.Type, part)
	case whole.Kind.IsText():
		_, err = n.Func.typeArgument(aText, part)
	}
	return event.Type{Kind: event.Bool}, err
}

func contains(f *Frame, whole, part event.Value) event.Value {
	if whole.Kind() == event.List {
		return event.OfBool(hasItem(whole.Items(), part))
	}
	return event.OfBool(strings.Contains(whole.Text(), toString(f, part).Text()))
}

func extract(_ *Frame, v event.Value, re *regexp.Regexp) event.Value {
	at, group := re.FindStringSubmatchIndex(v.Text()), 2*min(1, re.NumSubexp())
	if at == nil || at[group] < 0 {
		return event.Value{}
	}
	return event.OfString(v.Text()[at[group]:at[group+1]])
}

func split(f *Frame, v, separator event.Value) event.Value {
	text, sep := v.Text(), separator.Text()
	parts := f.Scratch.Values(strings.Count(text, sep) + 1)[:0]
	for part := range strings.SplitSeq(text, sep) {
		parts = append(parts, event.OfString(part))
	}
	return event.OfList(parts)
}

func replace(f *Frame, args []event.Value) event.Value {
	text, old, with := args[0].Text(), args[1].Text(), args[2].Text()
	count := strings.Count(text, old)
	if old == "" || count == 0 {
		return event.OfString(text)
	}
	size := len(text) + count*(len(with)-len(old))
	if size > max(maxText, len(text)) {
		return f.overflow()
	}
	result := f.Scratch.Bytes(size)[:0]
	for range count {
		before, after, _ := strings.Cut(text, old)
		result, text = append(append(result, before...), with...), after
	}
	return event.OfBytes(append(result, text...))
}

func concat(f *Frame, args []event.Value) event.Value {
	size := 0
	for i, arg := range args {
		args[i] = toString(f, arg)
		size += len(args[i].Text())
	}
	if size > maxText {
		return f.overflow()
	}
	result := f.Scratch.Bytes(size)[:0]
	for _, arg := range args {
		result = append(result, arg.Text()...)
	}
	return event.OfBytes(result)
}
