// Command pipeline updates the stacks that it is given, in order, and backs each up before a control plane is replaced.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/slipway/slipway/components"
	"github.com/slipway/slipway/pipeline"
)

func main() {
	pipeline.ServePlugin()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop)
	for _, name := range os.Args[1:] {
		if err := update(ctx, name); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}

func update(ctx context.Context, name string) error {
	stack, err := pipeline.Open(ctx, name, pipeline.Options{Create: true, Progress: func(e pipeline.Event) { log.Println(e.Subject, e.Message) }})
	if err != nil {
		return err
	}
	plan, err := stack.Plan(ctx, pipeline.Request{})
	if err != nil {
		return err
	}
	fmt.Print(plan.Text())
	if slices.ContainsFunc(plan.Changes, func(c pipeline.Change) bool {
		return c.Pool == components.ControlPlanePool && c.Action == pipeline.Replace
	}) {
		if _, err := stack.Backup(ctx, "", fmt.Sprintf("%s-%d.db", plan.Cluster, time.Now().Unix())); err != nil {
			return err
		}
	}
	if err := stack.Up(ctx, pipeline.Request{}, plan); err != nil {
		return err
	}
	return stack.AwaitHealthy(ctx, 2*time.Minute)
}
