//go:build linux

package cloud

import (
	"errors"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// refusal is an error as AWS reports it.
type refusal struct{ code, message string }

func (r refusal) Error() string { return r.code + ": " + r.message }

func refuse(code, format string, args ...any) error {
	return refusal{code, fmt.Sprintf(format, args...)}
}

// ServeHTTP is AWS's endpoint for every service.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	call, err := readCall(request)
	var r reply
	if err == nil {
		if call.service != "" {
			c.calls.Store(call.service+":"+call.action, true)
		}
		r, err = c.answer(call)
	}
	if err != nil {
		r = failure(call.service, err)
	}
	maps.Copy(w.Header(), r.header)
	if request.Method != http.MethodHead {
		w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	}
	w.WriteHeader(r.status)
	_, _ = io.WriteString(w, r.body) // the client has gone
}

func (c *Cloud) answer(call call) (reply, error) {
	if call.service != elb && call.service != ec2 && call.service != route53 {
		return c.pass(call)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch call.action {
	case "RegisterTargets", "DeregisterTargets", "DescribeTargetHealth":
		return c.targets(call)
	}
	if err := c.held.guard(call); err != nil {
		return reply{}, err
	}
	r, err := c.pass(call)
	if err != nil || r.status >= http.StatusMultipleChoices {
		return r, err
	}
	if call.service == elb {
		r.body = c.correctMatchers(call, r.body)
	}
	if call.changes() {
		err = c.follow(call.service)
	}
	return r, err
}

// pass hands a call to moto.
func (c *Cloud) pass(call call) (reply, error) {
	if call.service != elb {
		return c.moto.send(call.method, call.uri, call.header, call.body)
	}
	r, err := c.moto.send(call.method, call.uri, call.header, call.form.Encode())
	r.body = awsARNs.Replace(r.body)
	return r, err
}

// moto names every balancer as it does an application load balancer, and clients tell the types by their ARNs.
var (
	awsARNs  = strings.NewReplacer(":loadbalancer/app/", ":loadbalancer/net/", ":listener/app/", ":listener/net/")
	motoARNs = strings.NewReplacer(":loadbalancer/net/", ":loadbalancer/app/", ":listener/net/", ":listener/app/")
)

func withMotoARNs(form url.Values) url.Values {
	for name := range form {
		form.Set(name, motoARNs.Replace(form.Get(name)))
	}
	return form
}

func xmlReply(status int, body string) reply {
	return reply{status, http.Header{"Content-Type": {"text/xml"}}, body}
}

func failure(service string, err error) reply {
	status := http.StatusBadRequest
	r, refused := errors.AsType[refusal](err)
	if !refused {
		status, r = http.StatusInternalServerError, refusal{"InternalFailure", err.Error()}
	}
	detail := fmt.Sprintf("<Error><Code>%s</Code><Message>%s</Message></Error>", r.code, html.EscapeString(r.message))
	if service == ec2 {
		return xmlReply(status, "<Response><Errors>"+detail+"</Errors></Response>")
	}
	return xmlReply(status, "<ErrorResponse>"+detail+"</ErrorResponse>")
}
