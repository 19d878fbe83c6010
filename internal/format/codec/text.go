package codec

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

// Repair turns text into UTF-8 by reading each byte that is not UTF-8 already
// as Windows-1252. It needs no look at the rest of a file, whose first accent
// may come after gigabytes of ASCII.
type Repair struct{ transform.NopResetter }

// Transform implements transform.Transformer.
func (Repair) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		r, size := utf8.DecodeRune(src[read:])
		if r == utf8.RuneError && size == 1 {
			if !atEOF && !utf8.FullRune(src[read:]) {
				return written, read, transform.ErrShortSrc
			}
			r = charmap.Windows1252.DecodeByte(src[read])
		}
		if written+utf8.RuneLen(r) > len(dst) {
			return written, read, transform.ErrShortDst
		}
		written += utf8.EncodeRune(dst[written:], r)
		read += size
	}
	return written, read, nil
}

// Repaired returns a copy of text as Repair leaves it.
func Repaired(text []byte) []byte {
	repaired := make([]byte, 3*len(text))
	n, _, _ := Repair{}.Transform(repaired, text, true) // there is room, and no more to come
	return repaired[:n]
}
