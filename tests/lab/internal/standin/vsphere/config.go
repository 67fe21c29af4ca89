package vsphere

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/vapi/rest"
	"google.golang.org/protobuf/types/known/structpb"
)

const loginTimeout = time.Minute

// variables maps each setting to the environment variable that is used when the setting is absent.
var variables = map[string]string{
	"vsphereServer":      "VSPHERE_SERVER",
	"user":               "VSPHERE_USER",
	"password":           "VSPHERE_PASSWORD",
	"allowUnverifiedSsl": "VSPHERE_ALLOW_UNVERIFIED_SSL",
}

func setting(config *structpb.Struct, name string) string {
	switch value := config.GetFields()[name].GetKind().(type) {
	case *structpb.Value_StringValue:
		return value.StringValue
	case *structpb.Value_BoolValue:
		return strconv.FormatBool(value.BoolValue)
	}
	return os.Getenv(variables[name])
}

// CheckConfig returns the settings as they came: values from the environment stay out of the state, and the password
// is a secret only if the caller made it one.
func (*Provider) CheckConfig(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	response := &pulumirpc.CheckResponse{Inputs: req.GetNews()}
	for name := range req.GetNews().GetFields() {
		ofEngine := name == "version" || name == "pluginDownloadURL" || strings.HasPrefix(name, "__")
		if variables[name] == "" && !ofEngine {
			response.Failures = append(response.Failures, &pulumirpc.CheckFailure{Property: name, Reason: notModelled})
		}
	}
	for _, name := range []string{"user", "password"} {
		if req.GetNews().GetFields()[name] == nil && setting(req.GetNews(), name) == "" {
			response.Failures = append(response.Failures,
				&pulumirpc.CheckFailure{Property: name, Reason: "must be set, here or in " + variables[name]})
		}
	}
	return response, nil
}

// Configure logs in at once, so even a preview needs vCenter. It does not accept secrets: the engine then unwraps
// them, and marks an output as secret only if the input of that name was.
func (p *Provider) Configure(ctx context.Context, req *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()

	config, err := reveal(req.GetArgs())
	if err != nil {
		return nil, err
	}
	server := setting(config, "vsphereServer")
	if server == "" {
		return nil, errors.New("vsphereServer must be set, here or in VSPHERE_SERVER")
	}
	address, err := url.Parse("https://" + server + "/sdk")
	if err != nil {
		return nil, fmt.Errorf("vsphereServer: %w", err)
	}
	address.User = url.UserPassword(setting(config, "user"), setting(config, "password"))

	var insecure bool
	if text := setting(config, "allowUnverifiedSsl"); text != "" {
		insecure, err = strconv.ParseBool(text)
		if err != nil {
			return nil, fmt.Errorf("allowUnverifiedSsl: %w", err)
		}
	}
	client, err := govmomi.NewClient(ctx, address, insecure)
	if err != nil {
		return nil, fmt.Errorf("logging in to %s: %w", server, err)
	}
	p.vcenter = vcenter{client.Client, sync.OnceValues(func() (*rest.Client, error) { return loginREST(client.Client, address.User) })}
	return &pulumirpc.ConfigureResponse{SupportsPreview: true}, nil
}

// reveal unwraps secrets, which the engine sends to Configure before it knows that they are not accepted.
func reveal(config *structpb.Struct) (*structpb.Struct, error) {
	plain, err := unmarshal(config)
	if err != nil {
		return nil, err
	}
	return marshal(plain)
}
