"""What the usual collectors call their columns: Hydrator, twarc, Kaggle sets, flattened JSON."""

from __future__ import annotations

import re

_USUAL = {
    # Evidence.
    "profile": "user_location author_location tweet_location profile_location "
    "user_reported_location actor_location_display_name location",
    "lat": "lat latitude geo_lat geo_latitude tweet_lat tweet_latitude coordinates_latitude",
    "lon": "lon lng long longitude geo_lon geo_lng geo_long geo_longitude tweet_lon tweet_lng "
    "tweet_longitude coordinates_longitude",
    "coordinates": "geo_coordinates_coordinates coordinates_coordinates tweet_coord lat_lon "
    "latlon lat_lng latlng lat_long latlong lon_lat lonlat lng_lat lnglat coordinates "
    "geo_coordinates coords",
    "place": "place_full_name geo_full_name place",
    "place_name": "place_name geo_name",
    "place_type": "place_type place_place_type geo_place_type",
    "place_countrycode": "place_country_code geo_country_code",
    "place_country": "place_country geo_country",
    "place_box": "geo_geo_bbox place_geo_bbox place_bounding_box_coordinates",
    "geo": "geo",
    # Hints. A bare "timezone" is left out: twint writes the scraper's own zone there.
    "lang": "lang language tweet_lang tweet_language twitter_lang",
    "user_lang": "user_lang user_language account_lang account_language",
    "time_zone": "user_time_zone user_timezone time_zone",
    "utc_offset": "user_utc_offset utc_offset",
    # Details.
    "id": "id_str tweet_id tweetid status_id id",
    "user_id": "user_id_str user_id userid author_id from_user_id user",
    "created_at": "created_at tweet_created tweet_created_at tweet_time datetime date timestamp",
    "text": "full_text text tweet_text raw_content content tweet",
    "source": "source_label source tweet_client_name",
    "retweet": "is_retweet retweet_id retweeted_status_id referenced_tweets_retweeted_id "
    "tweet_type",
    "screen_name": "user_screen_name author_username user_username screen_name username user",
    "user_name": "user_name author_name user_displayname",
    "description": "user_description author_description user_profile_description description",
    "urls": "urls entities_urls",
}

#: For each role that a column can have, its usual names, the most telling first.
USUAL_NAMES = {role: tuple(names.split()) for role, names in _USUAL.items()}

POINT_ROLES = ("lat", "lon", "coordinates")
PLACE_ROLES = (
    "place",
    "place_name",
    "place_type",
    "place_countrycode",
    "place_country",
    "place_box",
    "geo",
)
EVIDENCE_ROLES = ("profile", *POINT_ROLES, *PLACE_ROLES)
HINT_ROLES = ("lang", "user_lang", "time_zone", "utc_offset")

#: Where one of these columns holds objects, each row is a whole tweet.
AUTHOR_COLUMNS = ("user", "author", "actor", "account")

LAT_FIRST, LON_FIRST = "lat,lon", "lon,lat"

#: The names that settle which way round a pair is written.
PAIR_ORDERS = {
    "geo_coordinates_coordinates": LON_FIRST,
    "coordinates_coordinates": LON_FIRST,
    "tweet_coord": LAT_FIRST,
    **{name: LAT_FIRST for name in USUAL_NAMES["coordinates"] if name.startswith("lat")},
    **{name: LON_FIRST for name in USUAL_NAMES["coordinates"] if name.startswith(("lon", "lng"))},
}

#: Hydrator and twarc's json2csv have all these columns, and write the longitude first.
HYDRATOR_COLUMNS = frozenset(
    {"coordinates", "tweet_url", "user_screen_name", "user_default_profile_image"}
)

#: The profile column of twarc-csv, which escapes text.
TWARC_COLUMN = "author_location"

#: snscrape's, once flattened. Beside a Place it may be a corner of the Place's box.
CORNER_COLUMN = "coordinates_latitude"


def plain_name(name: object) -> str:
    """Spell ``User Location``, ``userLocation`` and ``user.location`` as ``user_location``."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(name))
    return re.sub(r"[\W_]+", "_", words).strip("_").lower()
