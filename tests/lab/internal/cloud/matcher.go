//go:build linux

package cloud

import (
	"html"
	"regexp"
	"strings"
)

var (
	groupElement   = regexp.MustCompile(`<TargetGroupArn>([^<]+)</TargetGroupArn>`)
	matcherElement = regexp.MustCompile(`(?s)<Matcher>.*?</Matcher>|<Matcher ?/>`)
)

// correctMatchers keeps the HTTP codes of health checks. moto has the wrong default for a TCP group, and drops changes.
func (c *Cloud) correctMatchers(call call, body string) string {
	if call.action != "CreateTargetGroup" && call.action != "ModifyTargetGroup" && call.action != "DescribeTargetGroups" {
		return body
	}
	body = matcherElement.ReplaceAllString(body, "")
	return groupElement.ReplaceAllStringFunc(body, func(element string) string {
		arn := groupElement.FindStringSubmatch(element)[1]
		if codes := call.form.Get("Matcher.HttpCode"); codes != "" {
			c.matchers[arn] = codes
		}
		g, _ := c.held.group(arn)
		if protocol := call.form.Get("HealthCheckProtocol") + g.HealthCheckProtocol; !strings.HasPrefix(protocol, "HTTP") {
			return element
		}
		return element + "<Matcher><HttpCode>" + html.EscapeString(c.codes(arn)) + "</HttpCode></Matcher>"
	})
}
