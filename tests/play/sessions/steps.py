"""What a script does at the host, in a person's place. The clock moves only on request."""

from tests.play.serving import play_on


def begin(host, key="key"):
    host.join(key, "scripted")
    return host.start(key, host.opponents[0])


def pass_time(host, clock, seconds):
    clock.now += seconds
    for appointment in host.tables.due():
        host.tables.attend(*appointment)


def play_together(host, clock, keys, number=1, watch=lambda games: None):
    """Move at random whenever it is one of these people's turn. Gives each one's last sight."""
    while True:
        games = {key: host.look(key, number) for key in keys}
        watch(games)
        if all(game.status != "in progress" for game in games.values()):
            return games
        if mover := next((key for key in keys if games[key].legal), None):
            play_on(host, mover, games[mover], 1)
        else:
            pass_time(host, clock, 4)


def among_friends(host, keys, seats):
    for key in keys:
        host.join(key, key)
    token = host.lobbies.make(keys[0], host.opponents[0], seats, 60).token
    return [token, *(host.lobbies.sit(key, token) for key in keys[1:])]
