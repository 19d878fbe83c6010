package numeral

import (
	"math/big"
	"strconv"
	"strings"
	"testing"
)

func FuzzAgainstStrconv(f *testing.F) {
	for _, seed := range []string{"0071", "-0.1", "1.", ".5", "1e3", "1200e-2", "0e-1", "9007199254740993", "900719925474099.3", "-9223372036854775808", "1,234.5", "--1", "(1)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Shown(Tidy(text))
		got := Plain(text)
		want, err := strconv.ParseFloat(text, 64)
		isNumber := err == nil && strings.Trim(text, "0123456789+-.eE") == ""
		if got.IsNull() == isNumber || isNumber && got.Float() != want {
			t.Fatalf("%q is %v, want %v (%v)", text, got, want, err)
		}
		if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); !isNumber || len(exponent) > 2 {
			return
		}
		exact, _ := new(big.Rat).SetString(text)
		n, ok := Whole(text)
		if ok != (exact.IsInt() && exact.Num().IsInt64()) || ok && n != exact.Num().Int64() {
			t.Fatalf("%q as a whole number is %d (%v), want %v", text, n, ok, exact)
		}
	})
}
