// Package hatest is a fake Home Assistant: a real server on loopback that
// speaks the REST and WebSocket APIs, for tests and demonstrations.
//
//	ha := hatest.NewServer(nil)
//	defer ha.Close()
//	client, err := homeassistant.NewClient(ha.URL, ha.Token, nil)
//
// It holds [DefaultHome] unless told otherwise; [WholeHome] has more. Assert on
// [Server.State] and [Server.Calls].
//
// It keeps the quirks that mislead clients. A call for a missing or unavailable
// entity succeeds. A light drops the attributes that it does not support. A
// call goes on after its client has left. REST gives no reason for bad data.
//
// # Faults
//
//   - a slow server: [Server.SetDelay]; a slow or deaf device: [Entity].Lag and Stuck
//   - an unavailable device: [Server.SetState] with "unavailable"
//   - a failing service: [Server.HandleService]; a failing script: a bad call in its Sequence
//   - a missing privilege: [Server].UserToken
//   - a revoked token: [Server.RevokeToken]; a banned address: [Server.SetBanned]
//   - a restart: [Server.Stop], then [Server.Start]
//   - a dropped socket: [Server.DropSockets]; a silent one: [Server.FreezeSockets]
//
// Scripts and automations make the calls in their Sequence, and the logbook
// knows them as causes. A scene records that it ran and changes nothing else.
// Templates and conditions are not imitated.
package hatest
