package nlb

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slipway/slipway/internal/endpoint/balancer"
	"github.com/slipway/slipway/internal/testutil/must"
)

const secret = "dummy-secret"

// fake speaks the query protocol of Elastic Load Balancing and STS.
type fake struct {
	sync.Mutex
	groups map[string][]*fakeTarget
	// faults are the error codes of the next requests.
	faults []string
	// staleLooks is how many of the next descriptions list no target.
	staleLooks int
	// calls has each request's action, group and credential scope.
	calls []string
}

type fakeTarget struct {
	id, port, zone, state string
	// looks counts how often it was seen draining. It is gone at the second.
	looks int
}

func at(id, state string) *fakeTarget {
	return &fakeTarget{id: id, port: "7443", zone: "all", state: state}
}

func arnOf(name string) string {
	return "arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/" + name + "/0123"
}

var (
	apiGroup = balancer.TargetGroup{ARN: arnOf("api"), Pool: "cp", API: true, OutsideVPC: true}
	webGroup = balancer.TargetGroup{ARN: arnOf("web"), Pool: "cp"}
)

// serve also keeps the SDK from whatever AWS settings the computer has.
func serve(t *testing.T, groups map[string][]*fakeTarget) *fake {
	f := &fake{groups: groups}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "ENVKEY")
	t.Setenv("AWS_SECRET_ACCESS_KEY", secret)
	return f
}

func connect(t *testing.T, access balancer.AWS, groups ...balancer.TargetGroup) *Client {
	t.Helper()
	c, err := New(t.Context(), access, groups)
	must.Succeed(t, err)
	c.limits = limits{request: 5 * time.Second, change: 10 * time.Second, relief: 10 * time.Second, drain: 10 * time.Second}
	return c
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.Lock()
	defer f.Unlock()
	action := r.FormValue("Action")
	name := strings.Split(r.FormValue("TargetGroupArn")+"/", "/")[1]
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	scope := strings.Split(credential, "/")
	f.calls = append(f.calls, fmt.Sprint(action, " ", cmp.Or(name, r.FormValue("ExternalId")), " ", scope[0], " ", scope[2]))
	result, code := "", ""
	if len(f.faults) > 0 {
		code, f.faults = f.faults[0], f.faults[1:]
	} else {
		result, code = f.perform(action, name, r)
	}
	if code == "" {
		_, _ = fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult>%s</%[1]sResult></%[1]sResponse>", action, result)
		return
	}
	status, message := http.StatusBadRequest, "as AWS words it"
	switch code {
	case "ServiceUnavailable":
		status = http.StatusServiceUnavailable
	case "SignatureDoesNotMatch":
		message = "x-amz-security-token:" + r.Header.Get("X-Amz-Security-Token")
	}
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code><Message>%s</Message></Error></ErrorResponse>", code, message)
}

func (f *fake) perform(action, name string, r *http.Request) (result, code string) {
	if action == "AssumeRole" {
		return "<Credentials><AccessKeyId>ROLEKEY</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>" +
			"<Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>", ""
	}
	if _, ok := f.groups[name]; !ok {
		return "", "TargetGroupNotFound"
	}
	if action == "DescribeTargetHealth" && f.staleLooks > 0 {
		f.staleLooks--
		return "<TargetHealthDescriptions/>", ""
	}
	if action == "DescribeTargetHealth" {
		return f.describe(name), ""
	}
	for n := 1; ; n++ {
		field := func(key string) string { return r.FormValue(fmt.Sprintf("Targets.member.%d.%s", n, key)) }
		if field("Id") == "" {
			return "", ""
		}
		given := fakeTarget{id: field("Id"), port: cmp.Or(field("Port"), "6443"), zone: cmp.Or(field("AvailabilityZone"), "eu-west-1a"), state: "initial"}
		i := slices.IndexFunc(f.groups[name], func(t *fakeTarget) bool { return t.id == given.id && t.port == given.port && t.zone == given.zone })
		switch {
		case action == "RegisterTargets" && i < 0:
			f.groups[name] = append(f.groups[name], &given)
		case action == "RegisterTargets" && f.groups[name][i].state == "draining":
			f.groups[name][i] = &given
		case action == "DeregisterTargets" && i >= 0:
			f.groups[name][i].state = "draining"
		}
	}
}

func (f *fake) describe(name string) string {
	f.groups[name] = slices.DeleteFunc(f.groups[name], func(t *fakeTarget) bool {
		if strings.HasSuffix(t.state, "draining") {
			t.looks++
		}
		return t.looks > 1
	})
	reasons := map[string]string{"unhealthy": "Target.Timeout", "initial": "Elb.InitialHealthChecking", "unused": "Target.NotInUse"}
	text := "<TargetHealthDescriptions>"
	for _, t := range f.groups[name] {
		text += fmt.Sprintf("<member><Target><Id>%s</Id><Port>%s</Port><AvailabilityZone>%s</AvailabilityZone></Target>"+
			"<TargetHealth><State>%s</State><Reason>%s</Reason></TargetHealth></member>", t.id, t.port, t.zone, t.state, reasons[t.state])
	}
	return text + "</TargetHealthDescriptions>"
}

func (f *fake) expect(t *testing.T, name string, want ...string) {
	t.Helper()
	f.Lock()
	defer f.Unlock()
	var got []string
	for _, target := range f.groups[name] {
		got = append(got, fmt.Sprintf("%s:%s %s %s", target.id, target.port, target.zone, target.state))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s has %q, want %q", name, got, want)
	}
}

func (f *fake) count(prefix string) (n int) {
	f.Lock()
	defer f.Unlock()
	for _, call := range f.calls {
		if strings.HasPrefix(call, prefix) {
			n++
		}
	}
	return n
}
