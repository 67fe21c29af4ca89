package diagnosis

import (
	"fmt"
	"time"

	"github.com/slipway/slipway/internal/config/spec"
)

// certificateSlack is how far ahead a clock may be before a certificate from it is not yet valid elsewhere.
// Certificates are backdated by an hour.
const certificateSlack = 55 * time.Minute

// CheckClock refuses a clock by which a new certificate would not be valid yet, or a token would lose half its life. skew is how far
// this machine's clock is ahead of the other, which is named as in "vCenter's". tokenLife is zero if no token is made.
func CheckClock(skew time.Duration, other string, tokenLife time.Duration) spec.Problems {
	switch {
	case skew > certificateSlack:
		return spec.Problems{wrongClock(skew, other, "a certificate that is issued here would not be valid yet")}
	case tokenLife > 0 && -skew > tokenLife/2:
		return spec.Problems{wrongClock(skew, other, "a join token that is made here would expire too soon")}
	}
	return nil
}

func wrongClock(skew time.Duration, other, effect string) spec.Problem {
	side := "ahead of"
	if skew < 0 {
		side = "behind"
	}
	return spec.Problem{
		Message: fmt.Sprintf("this machine's clock is %s %s %s, so %s", skew.Abs().Round(time.Second), side, other, effect),
		Remedy:  "set the clock that is wrong, best by NTP; a node takes its time from its host, or from network.ntp",
	}
}
