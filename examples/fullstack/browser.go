package main

func (s *system) addBrowser() error { return nil }
