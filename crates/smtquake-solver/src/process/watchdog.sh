# Sleeps until smtquake is gone, then ends its solvers and removes its temporary files.
# Input: a pipe that only smtquake holds open. Output: the table of running process groups.
# $1: how the mark in the solvers' environment starts. $2: how the files' paths start.
trap '' HUP INT TERM
read -r _
while read -r group; do
    [ -n "$group" ] && kill -s KILL -- "-$group"
done <&1
# The mark finds a solver that left its group, or that started too late to be in the table.
for _ in 1 2 3; do
    for file in $(grep -lszF -e "$1" /proc/[0-9]*/environ); do
        file=${file#/proc/}
        kill -s KILL "${file%/environ}"
    done
done
rm -rf -- "${2:?}"*
