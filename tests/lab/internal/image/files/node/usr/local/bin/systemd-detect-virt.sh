#!/bin/sh
# Answers as a VMware guest does. In a container, cloud-init would not read the firmware's product name.
case " $* " in
*' --container '* | *' -c '*) kind=none ;;
*) kind=vmware ;;
esac
case " $* " in
*' --quiet '* | *' -q '*) ;;
*) echo "$kind" ;;
esac
[ "$kind" != none ]
