package format

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/weir-cep/weir/internal/format/fault"
)

var byteOrderMark = []byte("\ufeff")

// unpack undoes the compression and the text encoding of r, for which it waits
// for the first bytes. release frees what that needs.
func unpack(r io.Reader, binary bool) (_ io.Reader, release func(), _ error) {
	in, release := bufio.NewReaderSize(r, 64), func() {}
	switch {
	case begins(in, "\x1f\x8b\x08"):
		z, err := gzip.NewReader(in)
		if err != nil {
			return nil, nil, damaged(err)
		}
		in = bufio.NewReaderSize(decompressed{z}, 64)
	case begins(in, "\x28\xb5\x2f\xfd"):
		z, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<27))
		if err != nil {
			return nil, nil, damaged(err)
		}
		in, release = bufio.NewReaderSize(decompressed{z}, 64), z.Close
	}
	if binary {
		return in, release, nil
	}
	if e := wideEncoding(in); e != nil {
		return transform.NewReader(in, e.NewDecoder()), release, nil
	}
	if begins(in, string(byteOrderMark)) {
		_, _ = in.Discard(len(byteOrderMark)) // they are buffered
	}
	return in, release, nil
}

// begins waits for no more bytes than it takes to tell. A failure to read is
// met again by the next reader.
func begins(in *bufio.Reader, magic string) bool {
	for n := 1; n <= len(magic); n++ {
		if head, _ := in.Peek(n); string(head) != magic[:n] {
			return false
		}
	}
	return true
}

// wideEncoding recognises UTF-16 and UTF-32 by their mark, or UTF-16 by the zero
// bytes of ASCII characters.
func wideEncoding(in *bufio.Reader) encoding.Encoding {
	head, _ := in.Peek(min(in.Buffered(), 4))
	zeros := 0
	for i, b := range head {
		if b == 0 {
			zeros |= 1 << i
		}
	}
	switch {
	case begins(in, "\xff\xfe\x00\x00"), begins(in, "\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case begins(in, "\xff\xfe"), begins(in, "\xfe\xff"), zeros == 0b1010:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case zeros == 0b0101:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// decompressed explains the errors of a decompressor.
type decompressed struct{ io.Reader }

func (d decompressed) Read(p []byte) (int, error) {
	n, err := d.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}

func damaged(err error) error {
	return fault.New("the compressed data is damaged or cut short (%v)", err).Remedy("copy the file again")
}

// macLines turns the line ends of classic Mac OS, a carriage return alone, into newlines.
type macLines struct{ io.Reader }

func (m macLines) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	toNewlines(p[:n])
	return n, err
}

func toNewlines(data []byte) {
	for i, b := range data {
		if b == '\r' {
			data[i] = '\n'
		}
	}
}

// hasMacLines reports whether head has lines, and ends them with carriage returns.
func hasMacLines(head []byte, atEOF bool) bool {
	if !atEOF && len(head) > 0 {
		head = head[:len(head)-1] // a newline may follow
	}
	returns := bytes.Count(head, []byte("\r"))
	return returns > 0 && !bytes.Contains(head, []byte("\r\n")) && returns > bytes.Count(head, []byte("\n"))
}
