package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/slipway/slipway/internal/clients/vcenter"
	"github.com/slipway/slipway/internal/config/connection"
	"github.com/slipway/slipway/internal/config/spec"
)

// shownThumbprint is in the error for a certificate that this machine does not trust.
var shownThumbprint = regexp.MustCompile(`thumbprint ((?:[0-9A-F]{2}:)+[0-9A-F]{2})`)

// signIn asks whether to trust a certificate that this machine does not. No password is sent before the answer.
func (i *interview) signIn(ctx context.Context, config map[string]string, trust *draftTrust) (*vcenter.Client, vcenter.Choices, error) {
	trust.Thumbprint = i.given("thumbprint")
	if path := i.given("ca"); path != "" {
		authority, err := os.ReadFile(path)
		if err != nil {
			return nil, vcenter.Choices{}, fmt.Errorf("--ca: %w", err)
		}
		trust.CA = string(authority)
	}
	client, choices, err := connect(ctx, config, *trust)
	problem, _ := errors.AsType[spec.Problem](err)
	shown := shownThumbprint.FindStringSubmatch(problem.Message)
	switch {
	case problem.Field == "vcenter.thumbprint":
		return nil, choices, errors.New("--thumbprint: " + problem.Message)
	case shown == nil:
		return client, choices, err
	case trust.CA != "" || !i.isPossible():
		return nil, choices, distrust(problem)
	}

	i.cmd.PrintErrf("This machine does not trust the certificate of %s. Its SHA-256 thumbprint is\n  %s\n", config[spec.ServerField], shown[1])
	answer, err := i.ask("Compare that with vCenter's own. Type yes to trust it")
	if err != nil || answer != "yes" {
		return nil, choices, distrust(problem)
	}
	trust.Thumbprint = shown[1]
	i.remember("thumbprint", trust.Thumbprint)
	return connect(ctx, config, *trust)
}

// distrust gives the remedy in flags, since there is no file yet.
func distrust(problem spec.Problem) error {
	return fmt.Errorf("%s; give vCenter's CA with --ca, or compare that thumbprint with vCenter's own and give it with --thumbprint", problem.Message)
}

// connect returns a client only if it has listed the choices.
func connect(ctx context.Context, config map[string]string, trust draftTrust) (*vcenter.Client, vcenter.Choices, error) {
	account, problems := connection.ForCommand(connection.KeysIn(config), spec.Trust{CA: spec.Text(trust.CA), Thumbprint: trust.Thumbprint})
	if err := problems.Err(); err != nil {
		return nil, vcenter.Choices{}, err
	}
	client := vcenter.New(account, false)
	choices, err := client.Choices(ctx, "")
	if err != nil {
		signOut(ctx, client)
		return nil, choices, err
	}
	return client, choices, nil
}

// signOut cannot fail: a session that is not ended expires by itself.
func signOut(ctx context.Context, client *vcenter.Client) {
	_ = client.Close(context.WithoutCancel(ctx))
}
