package turtle

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isDigit(r rune) bool        { return '0' <= r && r <= '9' }
func isLetter(r rune) bool       { return 'a' <= r|0x20 && r|0x20 <= 'z' }
func isAlphanumeric(r rune) bool { return isLetter(r) || isDigit(r) }
func isHex(c byte) bool          { return isDigit(rune(c)) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func isVariableChar(r rune) bool { return r != '-' && isNameChar(r) }
func isFieldChar(r rune) bool    { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// isNameStart is the grammar's PN_CHARS_BASE.
func isNameStart(r rune) bool {
	if r < 0xC0 {
		return isLetter(r)
	}
	return r <= 0x2FF && r != 0xD7 && r != 0xF7 || 0x370 <= r && r <= 0x1FFF && r != 0x37E ||
		r == 0x200C || r == 0x200D || 0x2070 <= r && r <= 0x218F || 0x2C00 <= r && r <= 0x2FEF ||
		0x3001 <= r && r <= 0xD7FF || 0xF900 <= r && r <= 0xFDCF || 0xFDF0 <= r && r <= 0xFFFD ||
		0x10000 <= r && r <= 0xEFFFF
}

// isNameChar is the grammar's PN_CHARS.
func isNameChar(r rune) bool {
	if r < utf8.RuneSelf {
		return isAlphanumeric(r) || r == '_' || r == '-'
	}
	return isNameStart(r) || r == 0xB7 || 0x300 <= r && r <= 0x36F || r == 0x203F || r == 0x2040
}

func isLabelStart(r rune) bool { return isNameStart(r) || isDigit(r) || r == '_' }

// skipDotted passes over name characters with dots among them, not after them.
func (l *Lexer) skipDotted(i int) int {
	for end := i; ; i++ {
		if next := l.skipWhile(i, isNameChar); next > i {
			i, end = next, next
		}
		if l.at(i) != '.' {
			return end
		}
	}
}

func (l *Lexer) label() {
	if !isLabelStart(l.runeAt(l.pos + 2)) {
		l.failAt(l.pos, l.pos+2, "`_:` is not followed by a label", "write it as in _:b1")
	}
	l.take(Label, l.pos, l.skipDotted(l.pos+2))
}

// name scans a keyword or a prefixed name.
func (l *Lexer) name() {
	colon := l.skipDotted(l.pos)
	if l.at(colon) != ':' {
		l.take(Word, l.pos, l.skipWhile(l.pos, isNameChar))
		return
	}
	end, escaped := colon+1, false
	for i := end; ; {
		switch r := l.runeAt(i); {
		case isNameChar(r) && (i > colon+1 || isLabelStart(r)), r == ':':
			i += utf8.RuneLen(r)
		case r == '.' && i > colon+1:
			i++
			continue
		case r == '%' && isHex(l.at(i+1)) && isHex(l.at(i+2)):
			i += 3
		case r == '\\' && strings.IndexByte("_~.-!$&'()*+,;=/?#@%", l.at(i+1)) >= 0:
			i, escaped = i+2, true
		default:
			l.take(Prefixed, l.pos, end)
			if escaped {
				l.Text = strings.ReplaceAll(l.Text, `\`, "")
			}
			return
		}
		end = i
	}
}

// parameter scans a $ path, which continues only at a dot that touches an
// unprefixed name. Any other dot ends the triple.
func (l *Lexer) parameter() {
	name, end := l.field(l.pos + 1)
	if name == nil {
		l.failAt(l.pos, l.pos+1, "`$` is not followed by a name", "write it as in $a.field or $name")
	}
	l.scratch = append(l.scratch[:0], name...)
	for l.at(end) == '.' && l.at(l.skipWhile(end+1, isNameChar)) != ':' {
		name, next := l.field(end + 1)
		if name == nil {
			break
		}
		l.scratch, end = append(append(l.scratch, '\n'), name...), next
	}
	l.Token, l.Text, l.pos = Parameter, borrow(l.scratch), end
}

// field returns the rule language's name at i, or nil, and where it ends.
func (l *Lexer) field(i int) ([]byte, int) {
	if l.at(i) == '`' {
		n := bytes.IndexAny(l.buf[i+1:], "`\n")
		if n <= 0 || l.buf[i+1+n] != '`' {
			l.failAt(i, i+1, "the quoted name is empty or not closed", "write it as in $a.`Order ID`")
		}
		return l.buf[i+1 : i+1+n], i + n + 2
	}
	end := l.skipWhile(i, isFieldChar)
	if end == i || isDigit(l.runeAt(i)) {
		return nil, i
	}
	return l.buf[i:end], end
}
