package spec

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// Size is an amount of memory or disk, in bytes.
type Size int64

// The units of Size.
const (
	MiB Size = 1 << 20
	GiB Size = 1 << 30
	TiB Size = 1 << 40
)

// MiB is the size in whole mebibytes.
func (s Size) MiB() int { return int(s / MiB) }

// GiB is the size in whole gibibytes.
func (s Size) GiB() int { return int(s / GiB) }

func (s Size) String() string {
	switch {
	case s%GiB == 0:
		return fmt.Sprintf("%dGi", s/GiB)
	case s%MiB == 0:
		return fmt.Sprintf("%dMi", s/MiB)
	}
	return fmt.Sprintf("%d bytes", int64(s))
}

var sizeForm = regexp.MustCompile(`^(\d{1,15}(?:\.\d{1,15})?)[\s\p{Zs}]*(?i:([mgt])i?b?)?$`)

// ParseSize reads 8Gi, 8GiB, 8 GB or 8192Mi. Every unit is a power of 1024, as in the vSphere client;
// Kubernetes' own parser would make 8G an amount that no VM can have.
func ParseSize(text string) (Size, error) {
	match := sizeForm.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, mistake(quote(text)+" is not a size", "write a number and Mi, Gi or Ti, such as 8Gi or 1.5Gi")
	}
	number := match[1]
	unit, ok := map[string]Size{"m": MiB, "g": GiB, "t": TiB}[strings.ToLower(match[2])]
	if !ok {
		return 0, mistake(number+" has no unit, so it is ambiguous", fmt.Sprintf("write %sGi or %sMi", number, number))
	}
	amount, _ := new(big.Rat).SetString(number)
	amount.Mul(amount, big.NewRat(int64(unit), 1))
	if amount.Cmp(big.NewRat(int64(1024*TiB), 1)) > 0 {
		return 0, mistake(quote(text)+" is more than any VM can have", "check the unit")
	}
	if !amount.IsInt() || amount.Num().Int64()%int64(MiB) != 0 {
		return 0, mistake(quote(text)+" is not a whole number of Mi", "round it, or write it in Mi")
	}
	return Size(amount.Num().Int64()), nil
}

// MarshalText writes the form that ParseSize reads.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText calls ParseSize.
func (s *Size) UnmarshalText(text []byte) (err error) {
	*s, err = ParseSize(string(text))
	return err
}
