package awsinfra

import (
	"cmp"
	"fmt"

	"github.com/slipway/slipway/internal/config/spec"
)

// route is one port of one balancer, the API's or a further listener's, with nothing left to inherit.
type route struct {
	spec.Listener
	side spec.Side
	api  bool
	// field is the route's path in the stack file, for messages.
	field   string
	targets spec.Pool
}

func (r route) healthProtocol() string {
	switch {
	case r.api:
		return "HTTPS"
	case r.HealthPath != "":
		return "HTTP"
	}
	return "TCP"
}

func balancerField(side spec.Side) string { return "endpoint.aws." + string(side) }

// routesOf lists the API's route and then the listeners'.
func routesOf(cluster spec.Cluster, side spec.Side) []route {
	balancer := cluster.Endpoint.AWS.Balancer(side)
	routes := []route{{api: true, field: balancerField(side), Listener: spec.Listener{
		Port: cluster.Endpoint.Port, Pool: spec.ControlPlanePool, TargetPort: spec.APIServerPort,
		HealthPath: "/readyz", PreserveClientIP: balancer.PreserveClientIP,
	}}}
	for i, listener := range balancer.Listeners {
		routes = append(routes, route{Listener: listener, field: fmt.Sprintf("%s.listeners[%d]", balancerField(side), i)})
	}
	for i := range routes {
		r := &routes[i]
		r.side = side
		r.targets, _ = cluster.Pool(r.Pool) // Validation has found it.
		r.HealthPort = cmp.Or(r.HealthPort, r.TargetPort)
		if len(r.Ingress) == 0 {
			r.Ingress = balancer.Ingress
		}
	}
	return routes
}
