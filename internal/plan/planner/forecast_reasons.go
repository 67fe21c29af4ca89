package planner

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
	"github.com/slipway/slipway/internal/plan/machine"
)

// readable matches the keys whose value a shape holds as the user wrote it. Any other may be a digest.
var readable = regexp.MustCompile(`^(kubernetesVersion|cpus|pciDevices|imageRepository|etcdImageTag|placement\.\w+|` +
	`image\.(template|library|vmdk|format|firmware|linkedClone)|` +
	`(network|network\.ipv6|extraNetworks\[\d+])\.(name|subnet|gateway|dns|dhcp|mtu|searchDomains))$`)

// explainShape says which settings differ from those that a machine was made with, and from what to what.
func (in Input) explainShape(pool spec.Pool, old machine.Shape) (fields []string, reason string) {
	wanted := in.shape(pool)
	var reasons []string
	for _, key := range wanted.Changes(old) {
		blamed := in.blame(pool, key)
		fields = append(fields, blamed...)
		text := strings.Join(blamed, " or ") + " changed"
		if from, to := shownValue(key, old[key]), shownValue(key, wanted[key]); from != "" && to != "" {
			text += fmt.Sprintf(" from %s to %s", from, to)
		}
		reasons = append(reasons, text)
	}
	return fields, strings.Join(reasons, "; ")
}

// blame names the field that states a setting. A pool adds its files, commands and arguments to the cluster's, and the
// shape has one digest of both, so if both state some it may be either.
func (in Input) blame(pool spec.Pool, key string) []string {
	field := in.Cluster.FieldOfShape(pool, key)
	inCluster := map[string]int{
		"files":               len(in.Cluster.Files),
		"preKubeadmCommands":  len(in.Cluster.PreKubeadmCommands),
		"postKubeadmCommands": len(in.Cluster.PostKubeadmCommands),
		"kubelet.args":        len(in.Cluster.Kubelet.Args),
	}
	if field != key && inCluster[key] > 0 {
		return []string{key, field}
	}
	return []string{field}
}

// shownValue is empty for a value that a plan does not show.
func shownValue(key, value string) string {
	if unit, isSize := map[string]spec.Size{"memory": spec.MiB, "disk": spec.GiB}[key]; isSize {
		count, err := strconv.Atoi(value)
		if err != nil {
			return ""
		}
		return (spec.Size(count) * unit).String()
	}
	switch {
	case !readable.MatchString(key):
		return ""
	case value == "":
		return "none"
	}
	return value
}
