import type { CampaignOptions, CampaignResult } from "./types.ts";

export declare function runCampaign(options: CampaignOptions): Promise<CampaignResult>;
