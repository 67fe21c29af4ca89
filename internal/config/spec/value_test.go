package spec

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// A form is an input and its canonical text, or after "!" a part of its error.
type forms map[string]string

// checkParser asserts the forms, and uses them as seeds: whatever parses must parse to the same again from
// its own text, and whatever does not must come with a remedy.
func checkParser[T comparable](f *testing.F, parse func(string) (T, error), cases forms) {
	for text, want := range cases {
		f.Add(text)
		got, err := parse(text)
		if message, refused := strings.CutPrefix(want, "!"); refused {
			if err == nil || !strings.Contains(err.Error(), message) {
				f.Errorf("%q: got %v (%v), want an error with %q", text, got, err, message)
			}
		} else if err != nil || fmt.Sprint(got) != want {
			f.Errorf("%q: got %v (%v), want %s", text, got, err, want)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := parse(text)
		if err != nil {
			if problemOf("", err).Remedy == "" {
				t.Errorf("%q: no remedy in %v", text, err)
			}
		} else if again, err := parse(fmt.Sprint(value)); err != nil || again != value {
			t.Errorf("%q gave %v, which gives %v (%v)", text, value, again, err)
		}
	})
}

func FuzzParseSize(f *testing.F) {
	checkParser(f, ParseSize, forms{
		"8Gi": "8Gi", "8 GB": "8Gi", "8\u00a0gib": "8Gi", "1.5G": "1536Mi", "2048 MB": "2Gi", "1Ti": "1024Gi",
		"8": "!ambiguous", "-1Gi": "!not a size", "8Ki": "!not a size", "0.1Gi": "!whole number", "999999999999999Ti": "!more than",
	})
}

func FuzzParseDuration(f *testing.F) {
	checkParser(f, ParseDuration, forms{
		"90d": "90d", "48h": "2d", "1d 12h": "36h", "15 minutes": "15m", "1h30m": "1h30m", "90s": "1m30s", "2 Hours": "2h", "1h0m5s": "1h0m5s",
		"15": "!ambiguous", "6M": "!months", "1y": "!not a length", "-5m": "!not a length", "999999999d": "!not a length", "1h2d": "!not a length",
	})
}

func FuzzParseVersion(f *testing.F) {
	checkParser(f, ParseVersion, forms{
		"1.34.3": "v1.34.3", " v1.31.10\n": "v1.31.10", "1.34": "!no patch", "v1.34.3-rc.1": "!not a Kubernetes release", "": "!not a",
		"1.36.8+vmware.1": "v1.36.8+vmware.1", "v1.36.8+vmware.1-fips.1": "v1.36.8+vmware.1-fips.1", "v1.36+vmware.1": "!no patch",
		"v1.36.8_vmware.1": "!v1.36.8+vmware.1", "v1.36.8+": "!not a", "v1.36.8+a..b": "!not a", "v1.36.8+a b": "!not a", "v1.36.8+a+b": "!not a",
	})
}

func FuzzParseEtcdVersion(f *testing.F) {
	checkParser(f, ParseEtcdVersion, forms{
		"3.6.11": "3.6.11", "3.6.11-0": "3.6.11", "v3.5.32_vmware.1": "3.5.32", "3.7.0-rc.0-0": "3.7.0",
		"3.6": "!version of etcd", "latest": "!version of etcd", "etcd:3.6.11-0": "!only the tag", "3.6.11+a": "!not a tag", "3.6.11-0\n": "!not a tag",
	})
}

func FuzzParseRange(f *testing.F) {
	checkParser(f, ParseRange, forms{
		"10.0.0.1 - 10.0.0.9": "10.0.0.1-10.0.0.9", "10.0.0.1": "10.0.0.1-10.0.0.1", "10.0.0.0/8": "10.0.0.0-10.255.255.255",
		"10.0.0.5/24": "!write 10.0.0.0/24", "10.0.0.1-9": "!in full", "::1-::2": "!IPv6", "::ffff:10.0.0.1": "!IPv6", "-": "!not an IPv4",
	})
}

func FuzzParseServer(f *testing.F) {
	checkParser(f, ParseServer, forms{
		"vc.example.test": "vc.example.test", " HTTPS://VC.Example.Test/sdk/ ": "vc.example.test", "vc:443": "vc", "vc_1": "vc_1",
		"127.0.0.1:8989/sdk": "127.0.0.1:8989", "https://vc/ui/app/home?a=b": "vc",
		"": "!empty", "http://vc": "!https", "vc:99999": "!port", "vc/a": "!path", "v c": "!not a host", "10.0.0.300": "!not a host",
		"fd00::1": "[fd00::1]", "https://[FD00:0::1]:443/ui": "[fd00::1]", "[fd00::1]:8443": "[fd00::1]:8443", "https://me:pw@vc": "!password",
		"fe80::1": "!link-local", "[::]": "!one host", "[fd00::1": "!not a host", "[vc]": "!not a host",
	})
}

func TestVersionsCompareByNumber(t *testing.T) {
	ordered := []Version{{}, MustVersion("1.9.10"), MustVersion("1.34.9"), MustVersion("1.34.10"), MustVersion("2.0.0")}
	for i, a := range ordered {
		for j, b := range ordered {
			if got := a.Compare(b); got < 0 != (i < j) || got == 0 != (i == j) {
				t.Errorf("%s.Compare(%s) = %d", a, b, got)
			}
		}
	}
}

func TestNearest(t *testing.T) {
	names := []string{"North Lab", "South Lab", "vsan-1", "vsan-2", "Rack A", "db"}
	for word, want := range map[string][]string{
		"northlab": {"North Lab", "South Lab"}, "vsan_2": {"vsan-2", "vsan-1"}, "Rack": {"Rack A"}, "x": nil, "": nil, "nothing alike": nil,
	} {
		if got := Nearest(word, names); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
