// Command etcd is the etcd server for the lab's image. Packaged builds are too old for kubeadm.
package main

import (
	"os"

	"go.etcd.io/etcd/server/v3/etcdmain"
)

func main() {
	etcdmain.Main(os.Args)
}
