package spec

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Duration is a length of time whose text form also has days.
type Duration time.Duration

const day = 24 * time.Hour

// Std converts to the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

func (d Duration) String() string {
	if d > 0 && d.Std()%day == 0 {
		return fmt.Sprintf("%dd", d.Std()/day)
	}
	text := d.Std().String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

var (
	bareNumber = regexp.MustCompile(`^\d{1,15}(\.\d{1,15})?$`)
	unitWords  = regexp.MustCompile(`(d)ays?|(h)(?:ou)?rs?|(m)in(?:ute)?s?|(s)ec(?:ond)?s?`)
)

// ParseDuration reads what time.ParseDuration does, and also days (90d, 1d12h) and units spelt out (15 min).
func ParseDuration(text string) (Duration, error) {
	compact := strings.Join(strings.Fields(text), "")
	if bareNumber.MatchString(compact) {
		return 0, mistake(compact+" has no unit, so it is ambiguous", fmt.Sprintf("write %[1]ss, %[1]sm, %[1]sh or %[1]sd", compact))
	}
	if strings.HasSuffix(compact, "M") {
		return 0, mistake(quote(text)+" is ambiguous: M could be minutes or months", "write m for minutes, or d for days")
	}
	invalid := mistake(quote(text)+" is not a length of time", "write a number and s, m, h or d, such as 15m or 90d")
	rest := unitWords.ReplaceAllString(strings.ToLower(compact), "$1$2$3$4")
	var days time.Duration
	if number, after, ok := strings.Cut(rest, "d"); ok {
		hours, err := time.ParseDuration(number + "h")
		if err != nil || !bareNumber.MatchString(number) || hours > 100_000*time.Hour {
			return 0, invalid
		}
		days, rest = 24*hours, after
		if rest == "" {
			return Duration(days), nil
		}
	}
	d, err := time.ParseDuration(rest)
	if err != nil || d < 0 || days+d < 0 {
		return 0, invalid
	}
	return Duration(days + d), nil
}

// MarshalText writes the form that ParseDuration reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText calls ParseDuration.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDuration(string(text))
	return err
}
