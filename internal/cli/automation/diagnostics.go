package automation

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"

	"github.com/slipway/slipway/internal/provider/wire"
)

var (
	// verdicts are the whole of the engine's last word on an operation.
	verdicts = []string{"preview failed", "update failed", "preview canceled", "update canceled"}
	// aftermath is what a program says once a resource has failed, or the engine has stopped.
	aftermath = regexp.MustCompile(`^waiting for RPCs: |resource monitor shut down`)
	// programEnded is all that the engine knows of a program that did not compile or has crashed. The cause is in what it has printed.
	programEnded = regexp.MustCompile(`(?i)compil|exited with|exit (code|status)`)
	// interrupted ends the errors that an interrupt has caused.
	interrupted = regexp.MustCompile(`(context canceled|operation was cancelled|the next update goes on from here)$`)
	// pluginOnPath is Pulumi's remark on where it has found one.
	pluginOnPath = regexp.MustCompile(`^using pulumi-\S+ from \$PATH at `)
	// errorList is how the SDK and the plugins begin several errors, or one.
	errorList = regexp.MustCompile(`^\d+ errors? occurred:\n\t\* `)
	// aboutMachine is progress that names the machine that it is about.
	aboutMachine = regexp.MustCompile(`^(draining|powering off|shutting down|destroying|removing) (\S+-\d+-g\d+)\b(.*)`)
)

// violate leaves out the rule's description, which says how things should be, and so reads as good news.
func (r *recorder) violate(policy apitype.PolicyEvent) {
	text := strings.TrimSpace(colors.Never.Colorize(policy.Message))
	_, violation, explained := strings.Cut(text, "\n")
	if !explained {
		violation = "the stack breaks this rule"
	}
	// One setting can break a rule in several resources, each of which has its own words for that.
	subject, fatal := "policy "+policy.PolicyName, policy.EnforcementLevel == "mandatory"
	field, _, _ := strings.Cut(violation, ": ")
	topic := (Event{Subject: subject, Message: field + ":"})
	if !fatal && !strings.Contains(violation, "\n") {
		if r.said[topic] {
			return
		}
		r.said[topic] = true
	}
	r.note(subject, strings.ReplaceAll(violation, "\n", "\n  "), fatal)
}

func (r *recorder) diagnose(d apitype.DiagnosticEvent) {
	text, subject := strings.TrimSpace(colors.Never.Colorize(d.Message)), r.subjects[d.URN]
	ofProgram := d.URN == "" || strings.Contains(d.URN, "::pulumi:pulumi:Stack::")
	switch {
	case text == "" || slices.Contains(verdicts, text) || pluginOnPath.MatchString(text):
	case d.Severity == "error" || d.Severity == "warning":
		for _, part := range unwrap(text) {
			switch {
			case ofProgram && aftermath.MatchString(part):
				r.echoes = append(r.echoes, part)
			case protected.MatchString(part):
				r.note("", protectedCluster, true)
			default:
				r.note(subject, r.reword(part), d.Severity == "error")
			}
		}
	case d.Severity == "info#err" && ofProgram:
		r.printed = append(r.printed, text)
	// The record of the settings has no subject, and tells of the backup before an upgrade.
	case d.Ephemeral || d.Severity == "info" && (subject != "" || strings.Contains(d.URN, wire.AppliedType+"::")):
		r.progress(d.URN, text)
	}
}

// unwrap takes an error out of Pulumi's wrappings, which may hold several.
func unwrap(text string) []string {
	for _, prefix := range []string{"Preview failed: ", "an unhandled error occurred: ", "program failed: \n"} {
		text = strings.TrimPrefix(text, prefix)
	}
	if start := errorList.FindString(text); start != "" {
		return strings.Split(strings.TrimPrefix(text, start), "\n\t* ")
	}
	return []string{text}
}

// progress gives the retirement of a machine its own name, although that is a step of its successor.
func (r *recorder) progress(urn, text string) {
	subject := r.subjects[urn]
	if match := aboutMachine.FindStringSubmatch(text); match != nil {
		text = match[1] + match[3]
		if match[2] != subject && !slices.Contains(r.retiring[urn], match[2]) {
			r.retiring[urn] = append(r.retiring[urn], match[2])
			r.report(Event{Subject: subject, Message: "waiting for " + match[2] + " to go"})
		}
		subject = match[2]
	}
	// Nothing would end the news of a resource that has no subject.
	r.report(Event{Subject: subject, Message: text, Done: subject == ""})
}

func (r *recorder) note(subject, text string, fatal bool) {
	event := Event{Subject: subject, Message: strings.TrimSpace(text), Warning: !fatal}
	switch {
	case r.said[event]:
	case !fatal:
		r.report(event)
	case subject == "" || strings.HasPrefix(event.Message, subject):
		r.errors = append(r.errors, event.Message)
	default:
		r.errors = append(r.errors, subject+": "+event.Message)
	}
	r.said[event] = true
}
