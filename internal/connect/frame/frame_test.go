package frame

import (
	"slices"
	"testing"
)

// cutAll passes the stream in pieces of a size.
func cutAll(kind Kind, stream []byte, size int) (got []string, dropped int, failed bool) {
	c := Cutter{Kind: kind, Limit: 16, Drop: func(n int, _ string) { dropped += n }}
	var data []byte
	for _, piece := range append(slices.Collect(slices.Chunk(stream, size)), nil) {
		data = append(data, piece...)
		messages, used, err := c.Cut(data, piece == nil)
		for _, m := range messages {
			got = append(got, string(m))
		}
		if data = data[used:]; err != nil {
			return got, dropped, true
		}
	}
	return got, dropped, false
}

func TestMessagesAreTheSameHoweverTheStreamIsCut(t *testing.T) {
	for _, c := range []struct {
		name    string
		kind    Kind
		stream  string
		want    []string
		dropped int
		failed  bool
	}{
		{name: "lines", stream: "a\r\n\nb c\nlast", want: []string{"a", "b c", "last"}},
		{name: "a hole", stream: "\x00\x00\x00a\n", want: []string{"a"}},
		{name: "at the limit", stream: "0123456789abcdef\r\nb\n", want: []string{"0123456789abcdef", "b"}},
		{name: "too long", stream: "a\n0123456789abcdefghijklmnopqrstuvwxyz0123456789\nb\n", want: []string{"a", "b"}, dropped: 1},
		{name: "both framings", kind: Syslog, stream: "6 <1>a\nb<2>c\n5 <3>d\n<4>e\x00", want: []string{"<1>a\nb", "<2>c", "<3>d", "<4>e"}},
		{name: "a number is no count", kind: Syslog, stream: "12 apples\n2026-01-01 <\n", want: []string{"12 apples", "2026-01-01 <"}},
		{name: "count cut short", kind: Syslog, stream: "9 <1>a", dropped: 1},
		{name: "count too large", kind: Syslog, stream: "<1>a\n99 <1>b", want: []string{"<1>a"}, failed: true},
		{name: "varint", kind: Varint, stream: "\x02a\n\x00\x01\x00", want: []string{"a\n", "", "\x00"}},
		{name: "varint cut short", kind: Varint, stream: "\x01a\x80", want: []string{"a"}, dropped: 1},
		{name: "varint overflows", kind: Varint, stream: "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff", failed: true},
	} {
		for size := 1; size <= len(c.stream); size++ {
			got, dropped, failed := cutAll(c.kind, []byte(c.stream), size)
			if !slices.Equal(got, c.want) || dropped != c.dropped || failed != c.failed {
				t.Fatalf("%s in pieces of %d: %q, %d dropped, failed: %v", c.name, size, got, dropped, failed)
			}
		}
	}
}
