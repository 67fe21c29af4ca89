//go:build linux

package cloud

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/slipway/slipway/tests/lab/internal/rundir"
	"github.com/slipway/slipway/tests/lab/internal/site"
)

const (
	motoHost, motoPort = "127.0.0.2", "4566"
	callTimeout        = time.Minute
	startTimeout       = 90 * time.Second

	formType = "application/x-www-form-urlencoded"
)

// The services, by the names that sign their requests.
const (
	ec2     = "ec2"
	elb     = "elasticloadbalancing"
	iam     = "iam"
	route53 = "route53"
	s3      = "s3"
)

var apiVersions = map[string]string{ec2: "2016-11-15", elb: "2015-12-01", iam: "2010-05-08"}

// moto is the address of its server.
type moto string

var client = &http.Client{
	Timeout:       callTimeout,
	Transport:     &http.Transport{DisableCompression: true, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func startMoto(dir rundir.Dir, command []string) (moto, *os.Process, error) {
	output, err := os.Create(dir.MotoLog())
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = output.Close() }()
	cmd := exec.Command(command[0], append(command[1:], "--host", motoHost, "--port", motoPort)...)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.Env = append(cmd.Environ(), "MOTO_EC2_LOAD_DEFAULT_AMIS=false", "AWS_EC2_METADATA_DISABLED=true")
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	m, deadline := moto(motoHost+":"+motoPort), time.After(startTimeout)
	for {
		select {
		case err := <-ended:
			return "", nil, fmt.Errorf("moto ended, see %s: %w", dir.MotoLog(), cmp.Or(err, io.EOF))
		case <-deadline:
			_ = cmd.Process.Kill()
			return "", nil, fmt.Errorf("moto did not answer within %s, see %s", startTimeout, dir.MotoLog())
		case <-time.After(100 * time.Millisecond):
			if _, err := query[struct{}](m, ec2, "DescribeVpcs"); err == nil {
				return m, cmd.Process, nil
			}
		}
	}
}

// reply is an answer of moto's or of the front's.
type reply struct {
	status int
	header http.Header
	body   string
}

func (m moto) send(method, uri string, header http.Header, body string) (reply, error) {
	request, err := http.NewRequest(method, "http://"+string(m)+uri, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(content)}, err
}

// ask makes a call of the lab's own. moto reads the service and the region from a signature, and checks nothing.
func ask[Result any](m moto, service, method, uri, contentType, body string) (Result, error) {
	var result Result
	signature := fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/20200101/%s/%s/aws4_request, SignedHeaders=host, Signature=0",
		site.AccessKey, site.Region, service)
	r, err := m.send(method, uri, http.Header{"Authorization": {signature}, "Content-Type": {contentType}}, body)
	if err != nil {
		return result, err
	}
	if r.status >= http.StatusMultipleChoices {
		return result, fmt.Errorf("moto refused %s %s %s: %s", service, uri, body, r.body)
	}
	return result, xml.Unmarshal([]byte(r.body), &result)
}

func get[Result any](m moto, service, uri string) (Result, error) {
	return ask[Result](m, service, http.MethodGet, uri, "text/xml", "")
}

// query calls an action with pairs of a parameter's name and its value.
func query[Result any](m moto, service, action string, pairs ...string) (Result, error) {
	form := url.Values{"Action": {action}, "Version": {apiVersions[service]}}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return ask[Result](m, service, http.MethodPost, "/", formType, form.Encode())
}
