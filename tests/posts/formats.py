"""One made-up post, written in every format."""

RING = [[-76.71, 39.2], [-76.71, 39.37], [-76.53, 39.37], [-76.53, 39.2]]
NAMES = {
    "id": "b1",
    "place_type": "city",
    "name": "Baltimore",
    "full_name": "Baltimore, MD",
    "country_code": "US",
    "country": "United States",
}
V1 = {
    "id": 11,
    "id_str": "11",
    "created_at": "Tue Mar 05 08:09:10 +0000 2019",
    "text": "Crabs &amp; more…",
    "extended_tweet": {
        "full_text": "Crabs & more @friend",
        "entities": {
            "user_mentions": [{"screen_name": "friend"}],
            "urls": [{"expanded_url": "https://example.org/a"}],
        },
    },
    "source": '<a href="https://example.org">Some App</a>',
    "lang": "en",
    "user": {
        "id": 7,
        "screen_name": "user_7",
        "name": "User 7",
        "description": "Made up",
        "location": "Paris, TX",
        "lang": "fr",
        "time_zone": "Quito",
        "utc_offset": -18000,
    },
    "coordinates": {"type": "Point", "coordinates": [-76.61, 39.29]},
    "place": {**NAMES, "bounding_box": {"type": "Polygon", "coordinates": [RING]}},
}
V2_USER = {
    "id": "7",
    "username": "user_7",
    "name": "User 7",
    "description": "Made up",
    "location": "Paris, TX",
}
V2_PLACE = {**NAMES, "geo": {"type": "Feature", "bbox": [-76.71, 39.2, -76.53, 39.37]}}
V2_TWEET = {
    "id": "11",
    "author_id": "7",
    "created_at": "2019-03-05T08:09:10.000Z",
    "text": "Crabs &amp; more @friend",
    "source": "Some App",
    "lang": "en",
    "entities": {
        "mentions": [{"username": "friend"}],
        "urls": [{"expanded_url": "https://example.org/a"}],
    },
    "geo": {"place_id": "b1", "coordinates": V1["coordinates"]},
}
V2_STREAM = {"data": V2_TWEET, "includes": {"users": [V2_USER], "places": [V2_PLACE]}}
V2_FLAT = {**V2_TWEET, "author": V2_USER, "geo": {**V2_TWEET["geo"], **V2_PLACE}}
GNIP = {
    "id": "tag:search.twitter.com,2005:11",
    "verb": "post",
    "postedTime": "2019-03-05T08:09:10.000Z",
    "body": "Crabs &amp; more @friend",
    "generator": {"displayName": "Some App"},
    "twitter_lang": "en",
    "twitter_entities": V1["extended_tweet"]["entities"],
    "actor": {
        "id": "id:twitter.com:7",
        "preferredUsername": "user_7",
        "displayName": "User 7",
        "summary": "Made up",
        "location": {"displayName": "Paris, TX"},
        "languages": ["fr"],
        "twitterTimeZone": "Quito",
        "utcOffset": "-18000",
    },
    "geo": {"type": "Point", "coordinates": [39.29, -76.61]},
    "location": {
        "twitter_place_type": "city",
        "name": "Baltimore",
        "displayName": "Baltimore, MD",
        "twitter_country_code": "US",
        "country_code": "United States",
        "geo": {"type": "Polygon", "coordinates": [RING]},
    },
}
SNSCRAPE = {
    "id": 11,
    "date": "2019-03-05T09:09:10+01:00",
    "rawContent": "Crabs &amp; more @friend",
    "sourceLabel": "Some App",
    "lang": "en",
    "mentionedUsers": [{"username": "friend"}],
    "links": [{"url": "https://example.org/a"}],
    "user": {
        "id": 7,
        "username": "user_7",
        "displayname": "User 7",
        "rawDescription": "Made up",
        "location": "Paris, TX",
    },
    "coordinates": {"longitude": -76.71, "latitude": 39.2},
    "place": {
        "fullName": "Baltimore, MD",
        "name": "Baltimore",
        "type": "city",
        "countryCode": "US",
    },
}
MASTODON = {
    "id": "11",
    "created_at": "2019-03-05T08:09:10.000Z",
    "content": '<p>Crabs &amp; more <a href="https://example.org">@<span>friend</span></a></p>',
    "application": {"name": "Some App"},
    "language": "en",
    "mentions": [{"acct": "friend"}],
    "card": {"url": "https://example.org/a"},
    "account": {
        "id": "7",
        "acct": "user_7",
        "display_name": "User 7",
        "note": "<p>Made up</p>",
        "fields": [{"name": "Location", "value": "<span>Paris, TX</span>"}],
    },
}
TWEETS = {
    "v1": V1,
    "v1 search": {"statuses": [V1], "search_metadata": {}},
    "v2 stream": V2_STREAM,
    "v2 page": {**V2_STREAM, "data": [V2_TWEET]},
    "v2 flat": V2_FLAT,
    "gnip": GNIP,
    "snscrape": SNSCRAPE,
    "mastodon": MASTODON,
}
USERS = {
    "v1 user": V1["user"],
    "v2 user": V2_USER,
    "v2 users": {"data": [V2_USER]},
    "mastodon account": MASTODON["account"],
}
