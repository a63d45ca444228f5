package metrics

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/gomcpkit/go-mcpkit/internal/httpguard"
	"github.com/gomcpkit/go-mcpkit/mcpkit"
	"github.com/gomcpkit/go-mcpkit/mcpkit/internal/rpc"
)

// maxNames bounds the series, since servers and web pages choose the names.
// Later ones count as "(other)".
const maxNames = 10_000

var serverUp = prometheus.NewDesc("mcp_server_up", "Whether a server is ready.", []string{"server"}, nil)

// Metrics counts what happens in one hub. It is safe for concurrent use.
type Metrics struct {
	hub          *mcpkit.Hub
	requests     *prometheus.CounterVec
	calls        *prometheus.CounterVec
	latency      *prometheus.HistogramVec
	homeFailures prometheus.Counter
	tokens       *prometheus.CounterVec
	visionSkips  *prometheus.CounterVec

	mu     sync.Mutex
	names  map[string]bool
	series map[kind]series
}

// New starts counting the hub's requests.
func New(hub *mcpkit.Hub) *Metrics {
	m := &Metrics{
		hub:      hub,
		names:    map[string]bool{},
		series:   map[kind]series{},
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "mcp_requests_total", Help: "Requests of every kind, refused ones too."}, []string{"method", "outcome"}),
		calls:    prometheus.NewCounterVec(prometheus.CounterOpts{Name: "mcp_tool_calls_total", Help: "Tool calls."}, []string{"name", "status"}),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "mcp_tool_latency_ms", Help: "Duration of tool calls, in milliseconds.",
			Buckets: []float64{1, 5, 25, 100, 250, 1000, 2500, 10_000, 60_000},
		}, []string{"name"}),
		homeFailures: prometheus.NewCounter(prometheus.CounterOpts{Name: "ha_api_failures_total", Help: "Failed requests to Home Assistant."}),
		tokens:       prometheus.NewCounterVec(prometheus.CounterOpts{Name: "model_tokens_total", Help: "Tokens of models. Cached ones are part of the input, and reasoning of the output."}, []string{"kind"}),
		visionSkips:  prometheus.NewCounterVec(prometheus.CounterOpts{Name: "vision_checks_skipped_total", Help: "Screen checks that needed no analysis."}, []string{"reason"}),
	}
	hub.Observe(mcpkit.Observer{After: m.observe})
	return m
}

// A kind is what decides the series that a request counts in. tool is empty unless it is a call of one.
type kind struct {
	method, tool string
	outcome      mcpkit.Outcome
}

type series struct {
	requests, calls prometheus.Counter
	latency         prometheus.Observer
}

func (m *Metrics) observe(_ context.Context, req *mcpkit.Request, outcome mcpkit.Outcome, _ error) {
	k := kind{method: req.Method, outcome: outcome}
	if req.Tool != nil && req.Server != "" {
		k.tool = req.Tool.Name
	}
	s := m.seriesOf(k)
	if s.requests.Inc(); s.calls != nil {
		s.calls.Inc()
		s.latency.Observe(time.Since(req.Start).Seconds() * 1000)
	}
}

// seriesOf saves each call three look-ups by label.
func (m *Metrics) seriesOf(k kind) series {
	m.mu.Lock()
	defer m.mu.Unlock()
	s, ok := m.series[k]
	if ok {
		return s
	}
	s.requests = m.requests.WithLabelValues(k.method, string(k.outcome))
	if k.tool != "" {
		if len(m.names) == maxNames && !m.names[k.tool] {
			k.tool = "(other)"
		} else {
			m.names[k.tool] = true
		}
		s.calls, s.latency = m.calls.WithLabelValues(k.tool, rpc.Status(k.outcome)), m.latency.WithLabelValues(k.tool)
	}
	m.series[k] = s
	return s
}

// HomeFailure counts a failed request. It fits the OnFailure option of a Home Assistant client.
func (m *Metrics) HomeFailure(error) { m.homeFailures.Inc() }

// VisionSkip counts a skipped check. It fits the OnSkip option of a vision scheduler.
func (m *Metrics) VisionSkip(reason string) { m.visionSkips.WithLabelValues(reason).Inc() }

// ModelUsage counts the tokens of a request. Call it from the OnUsage option of a model's client.
func (m *Metrics) ModelUsage(input, output, cached, reasoning int) {
	for kind, n := range map[string]int{"input": input, "output": output, "cached": cached, "reasoning": reasoning} {
		m.tokens.WithLabelValues(kind).Add(float64(max(n, 0)))
	}
}

// Handler serves these metrics and those of the process.
func (m *Metrics) Handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return httpguard.Default(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
}

func (m *Metrics) parts() []prometheus.Collector {
	return []prometheus.Collector{m.requests, m.calls, m.latency, m.homeFailures, m.visionSkips, m.tokens}
}

// Describe implements [prometheus.Collector].
func (m *Metrics) Describe(out chan<- *prometheus.Desc) {
	for _, c := range m.parts() {
		c.Describe(out)
	}
	out <- serverUp
}

// Collect implements [prometheus.Collector].
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	for _, c := range m.parts() {
		c.Collect(out)
	}
	for _, s := range m.hub.Status() {
		up := 0.0
		if s.State == mcpkit.StateReady {
			up = 1
		}
		if metric, err := prometheus.NewConstMetric(serverUp, prometheus.GaugeValue, up, s.Name); err == nil && s.State != mcpkit.StateDisabled {
			out <- metric
		}
	}
}
