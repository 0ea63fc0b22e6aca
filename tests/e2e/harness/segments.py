"""A TCP client whose every segment the test chooses.

It plays a station of its own on the guest's tap device, so the host's TCP
takes no part.
"""

import socket
import time

from scapy.layers.inet import IP, TCP
from scapy.layers.l2 import ARP, Ether

from harness.guest import GUEST, TAP
from harness.waiting import DEADLINE
from harness.wire import Wire

_ADDRESS, _MAC = "192.0.2.77", "02:00:00:00:00:77"
_ETH_P_ALL = 3
_START = 1000  # the sequence number of the first byte of data


class Segments:
    """Offsets count from the first byte of the client's data."""

    def __init__(self, port):
        self._port = port
        self._link = socket.socket(
            socket.AF_PACKET, socket.SOCK_RAW, socket.htons(_ETH_P_ALL)
        )
        self._link.bind((TAP, 0))
        self._guest_mac = None
        self._expected = None
        self._acknowledged = -1
        self._received = b""
        self.closed = False

        who_has = ARP(hwsrc=_MAC, psrc=_ADDRESS, pdst=GUEST)
        self._link.send(bytes(Ether(src=_MAC, dst="ff:ff:ff:ff:ff:ff") / who_has))
        self._wait(lambda: self._guest_mac)
        self._emit(-1, "S", options=[("MSS", 1460)])
        self._wait(lambda: self._expected is not None)
        self._emit(0, "A")

    def send(self, offset, data, urgent=None):
        """Send one segment; `urgent` is the index in it of an urgent byte."""
        if urgent is None:
            self._emit(offset, "PA", data)
        else:
            self._emit(offset, "PAU", data, urgptr=urgent + 1)

    def wait_acknowledged(self, offset):
        self._wait(lambda: self._acknowledged >= offset)

    def wire(self):
        """Return a Wire that reads what the guest sends."""
        return Wire(self)

    def close(self):
        self._emit(self._acknowledged, "R")
        self._link.close()

    # As much of a socket as a Wire needs in order to read.

    def settimeout(self, _):
        pass

    def setsockopt(self, *_):
        pass

    def recv(self, _):
        self._wait(lambda: self._received or self.closed)
        data, self._received = self._received, b""
        return data

    def _emit(self, offset, flags, data=b"", **more):
        tcp = TCP(sport=self._port, dport=80, flags=flags, window=65535, **more)
        tcp.seq, tcp.ack = _START + offset, self._expected or 0
        frame = (
            Ether(src=_MAC, dst=self._guest_mac)
            / IP(src=_ADDRESS, dst=GUEST)
            / tcp
            / data
        )
        self._link.send(bytes(frame))

    def _wait(self, condition):
        end = time.monotonic() + DEADLINE
        while not condition():
            self._link.settimeout(max(end - time.monotonic(), 0.001))
            frame = Ether(self._link.recv(1 << 17))
            if ARP in frame and frame[ARP].pdst == _ADDRESS:
                self._arp(frame[ARP])
            elif TCP in frame and frame.dst == _MAC and frame[TCP].dport == self._port:
                self._tcp(frame[TCP])

    def _arp(self, arp):
        self._guest_mac = arp.hwsrc
        if arp.op == 1:
            is_at = ARP(op=2, hwsrc=_MAC, psrc=_ADDRESS, hwdst=arp.hwsrc, pdst=GUEST)
            self._link.send(bytes(Ether(src=_MAC, dst=arp.hwsrc) / is_at))

    def _tcp(self, tcp):
        if tcp.flags.R:
            self.closed = True
            return
        self._acknowledged = max(self._acknowledged, tcp.ack - _START)
        if tcp.flags.S:
            self._expected = (tcp.seq + 1) % 2**32
        elif tcp.seq == self._expected and (tcp.payload or tcp.flags.F):
            data = bytes(tcp.payload)
            self._received += data
            self.closed = bool(tcp.flags.F)
            self._expected = (self._expected + len(data) + self.closed) % 2**32
            self._emit(self._acknowledged, "A")
