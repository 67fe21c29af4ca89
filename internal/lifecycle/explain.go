package lifecycle

import (
	"errors"
	"fmt"
	"strings"

	"github.com/slipway/slipway/internal/clients/wait"
	"github.com/slipway/slipway/internal/config/spec"
)

// explain adds the guest's log to a failure, or advice if the guest has reported nothing.
func (b *boot) explain(err error) error {
	timedOut := errors.Is(err, wait.ErrTimeout)
	if timedOut {
		err = fmt.Errorf("%w (bootstrap.timeout is %s)", err, b.Cluster.Bootstrap.Timeout)
	}
	role := "node"
	if b.pool.Balancer {
		role = "balancer"
	}
	err = fmt.Errorf("%s did not become a %s: %w", b.name, role, err)
	switch {
	case b.report.Log != "":
		return fmt.Errorf("%w\nIts last log lines:\n    %s", err, strings.ReplaceAll(b.report.Log, "\n", "\n    "))
	case timedOut && b.report.State == "" && b.sealed() && b.vm.PoweredOn && !b.wasSentPayload():
		return fmt.Errorf("%w\nThe guest has written nothing; its console shows why. %s", err, silenceAdvice(b.pool))
	}
	return err
}

// silenceAdvice names what can stop a first boot before the agent exists.
func silenceAdvice(pool spec.Pool) string {
	extension := pool.Image.Extension
	switch {
	case pool.Image.Format != spec.Ignition:
		return "Check that the template has VMware Tools, and cloud-init with the VMware datasource, " +
			"and that its vApp options are off if cloud-init is older than 25.1"
	case extension == nil:
		return "Check that the template has VMware Tools and Ignition, which runs only in a template that has never booted"
	}
	advice := fmt.Sprintf("Ignition stops the boot unless it can fetch %s and finds its SHA-256 to be %s. ",
		extension.Source(pool.KubernetesVersion), extension.SHA256)
	if extension.URL == "" {
		advice += "That address redirects to GitHub. "
	}
	if !pool.Network.DHCP && len(pool.Network.DNS) == 0 {
		return advice + "The machine has no DNS server; set network.dns"
	}
	return advice + "Check image.extension, network.dns, and the way there from the nodes' network"
}
