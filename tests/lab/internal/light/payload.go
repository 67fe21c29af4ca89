package light

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
)

type keyPair struct{ public, private []byte }

// sharedKey serves all light guests, since making one takes a second of the CPU that is being measured.
var sharedKey = sync.OnceValues(func() (keyPair, error) {
	private, err := rsa.GenerateKey(rand.Reader, 3072)
	if err != nil {
		return keyPair{}, err
	}
	public, err := x509.MarshalPKIXPublicKey(&private.PublicKey)
	return keyPair{public, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(private)})}, err
})

// order is what a payload asks of a worker.
type order struct {
	name, token, server string
	authority           []byte
	// flags are the kubelet's.
	flags map[string]string
	// taints are on the Node from the start, so that no pending pod lands on it.
	taints []map[string]string
}

func (k keyPair) open(ctx context.Context, text string) (order, error) {
	sealed, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return order{}, err
	}
	archive, err := k.decrypt(ctx, sealed)
	if err != nil {
		return order{}, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return order{}, err
	}
	files, err := untar(unzipped)
	if err != nil {
		return order{}, err
	}
	installed, err := untar(bytes.NewReader(files["before.tar"]))
	if err != nil {
		return order{}, err
	}
	return readOrder(files["kubeadm.yaml"], installed)
}

func (k keyPair) decrypt(ctx context.Context, sealed []byte) ([]byte, error) {
	key, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = key.Close() }()
	if _, err := writer.Write(k.private); errors.Join(err, writer.Close()) != nil {
		return nil, errors.New("cannot pass the key to openssl")
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "openssl", "cms", "-decrypt", "-binary", "-inform", "DER", "-inkey", "/dev/fd/3")
	cmd.Stdin, cmd.ExtraFiles = bytes.NewReader(sealed), []*os.File{key}
	archive, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("openssl cannot open the payload: %w", err)
	}
	return archive, nil
}

func untar(from io.Reader) (map[string][]byte, error) {
	files := map[string][]byte{}
	for archive := tar.NewReader(from); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		files[header.Name], err = io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
	}
}

func readOrder(configuration []byte, installed map[string][]byte) (o order, err error) {
	var join struct {
		Discovery struct {
			Token string `yaml:"tlsBootstrapToken"`
			File  struct {
				Path string `yaml:"kubeConfigPath"`
			}
		}
		Node struct {
			Name   string
			Taints []map[string]string
			Flags  []struct{ Name, Value string } `yaml:"kubeletExtraArgs"`
		} `yaml:"nodeRegistration"`
	}
	if err := yaml.Unmarshal(configuration, &join); err != nil {
		return o, err
	}
	var discovery struct {
		Clusters []struct {
			Cluster struct {
				Server    string
				Authority string `yaml:"certificate-authority-data"`
			}
		}
	}
	if err := yaml.Unmarshal(installed[strings.TrimPrefix(join.Discovery.File.Path, "/")], &discovery); err != nil {
		return o, err
	}
	if len(discovery.Clusters) != 1 {
		return o, errors.New("a light guest can only join a cluster as a worker")
	}
	o = order{name: join.Node.Name, token: join.Discovery.Token, server: discovery.Clusters[0].Cluster.Server, flags: map[string]string{}}
	o.taints = join.Node.Taints
	for _, flag := range join.Node.Flags {
		o.flags[flag.Name] = flag.Value
	}
	o.authority, err = base64.StdEncoding.DecodeString(discovery.Clusters[0].Cluster.Authority)
	return o, err
}
