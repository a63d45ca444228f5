package main

func (s *system) addConsole() error { return nil }
