#!/bin/sh
exec z3 "$(dirname "$0")/trigger-ba100c8d.smt2"
