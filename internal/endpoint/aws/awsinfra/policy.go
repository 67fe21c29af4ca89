package awsinfra

import (
	"encoding/json"
	"strings"

	"github.com/slipway/slipway/internal/endpoint/aws/issuer"
)

// audience is what a pod asks for in the token that it gives to STS.
const audience = "sts.amazonaws.com"

type policy struct {
	Version   string
	Statement []statement
}

type statement struct {
	Effect    string
	Principal principal
	Action    string
	Resource  []string   `json:",omitempty"`
	Condition *condition `json:",omitempty"`
}

type principal struct {
	AWS       string `json:",omitempty"`
	Federated string `json:",omitempty"`
}

type condition struct {
	StringEquals map[string][]string
}

func allow(s statement) (string, error) {
	s.Effect = "Allow"
	document, err := json.Marshal(policy{Version: "2012-10-17", Statement: []statement{s}})
	return string(document), err
}

// publicDocuments lets anybody read the issuer's two documents, and nothing else in its bucket.
func publicDocuments(bucketARN string) (string, error) {
	return allow(statement{
		Principal: principal{AWS: "*"},
		Action:    "s3:GetObject",
		Resource:  []string{bucketARN + issuer.DiscoveryPath, bucketARN + issuer.KeysPath},
	})
}

// trustPolicy admits the tokens that were made for STS and for one of the accounts, each namespace/name.
func trustPolicy(providerARN, issuer string, accounts []string) (string, error) {
	var subjects []string
	for _, account := range sortedSet(accounts) {
		subjects = append(subjects, "system:serviceaccount:"+strings.Replace(account, "/", ":", 1))
	}
	host := strings.TrimPrefix(issuer, "https://")
	return allow(statement{
		Principal: principal{Federated: providerARN},
		Action:    "sts:AssumeRoleWithWebIdentity",
		Condition: &condition{StringEquals: map[string][]string{host + ":sub": subjects, host + ":aud": {audience}}},
	})
}
